version: 1
purpose: A member that reports more stuck pods than it has been given replicas is left alone.
profile: core
features: [multi-cluster]
members:
  east:
    nodes: [{name: east-1, cpu: 1}]
    manifests:
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web}
        spec:
          replicas: 10
          selector:
            matchLabels: {app: web}
          template:
            metadata:
              labels: {app: web}
            spec:
              containers:
                - {name: app, image: pause, resources: {requests: {cpu: 1}}}
hub:
  controllers: []
cluster:
  manifests:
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
      status:
        aggregatedStatus:
          - {clusterName: east, status: {readyReplicas: 1}}
steps:
  - expect:
      pods:
        - {in: east, ready: 1, unschedulable: 9}
  - age: 6m
  - deschedule: {}
    expect:
      unchanged: [web]
      asked: [east]
