apiVersion: v1
kind: Pod
metadata: {name: web}
spec: {containers: [{name: app, image: pause}]}
