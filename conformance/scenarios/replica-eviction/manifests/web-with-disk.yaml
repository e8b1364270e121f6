# Each replica needs one CPU, and a local volume of 5 GiB.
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
    spec:
      containers:
        - {name: app, image: pause, resources: {requests: {cpu: 1}}}
      volumes:
        - name: data
          ephemeral:
            volumeClaimTemplate:
              spec: {storageClassName: csi-yunion, accessModes: [ReadWriteOnce], resources: {requests: {storage: 5Gi}}}
