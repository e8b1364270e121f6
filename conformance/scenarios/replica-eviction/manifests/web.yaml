# Each replica needs one CPU, so a member runs as many as it has CPUs.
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
