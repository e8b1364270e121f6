version: 1
purpose: A member that does not have the workload yet keeps its replicas.
profile: core
features: [multi-cluster]
members:
  east:
    nodes: [{name: east-1, cpu: 5}]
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
steps:
  - deschedule: {}
    expect:
      unchanged: [web]
      asked: [east]
