# Each replica needs one CPU, and an address in the network office.
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 8
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
      annotations: {cni.yunion.io/network: office}
    spec:
      containers:
        - {name: app, image: pause, resources: {requests: {cpu: 1}}}
