version: 1
purpose: Pods that wait at a scheduling gate are not stuck.
profile: core
features: [multi-cluster]
members:
  east:
    nodes: [{name: east-1, cpu: 5}]
cluster:
  manifests:
    - apiVersion: apps/v1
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
            schedulingGates: [{name: example.com/wait}]
            containers:
              - {name: app, image: pause, resources: {requests: {cpu: 1}}}
    - apiVersion: work.karmada.io/v1alpha2
      kind: ResourceBinding
      metadata:
        name: web
        annotations:
          policy.karmada.io/applied-placement: |
            {"replicaScheduling": {
              "replicaSchedulingType": "Divided",
              "replicaDivisionPreference": "Weighted",
              "weightPreference": {"dynamicWeight": "AvailableReplicas"}}}
      spec:
        resource: {apiVersion: apps/v1, kind: Deployment, namespace: default, name: web}
        replicas: 8
        clusters: [{name: east, replicas: 8}]
steps:
  - in: east
    expect:
      objects:
        - apiVersion: apps/v1
          kind: Deployment
          metadata: {name: web}
          status: {replicas: 8, readyReplicas: null}
  - age: 6m
  - deschedule: {}
    expect:
      unchanged: [web]
      asked: [east]
