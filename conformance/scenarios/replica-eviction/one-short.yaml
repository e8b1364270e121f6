version: 1
purpose: One missing replica is enough to have a member asked.
profile: core
features: [multi-cluster]
members:
  east:
    nodes: [{name: east-1, cpu: 7}]
cluster:
  manifests:
    - file: manifests/web.yaml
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
  - expect:
      pods:
        - {in: east, ready: 7, unschedulable: 1}
  - age: 6m
  - deschedule: {}
    expect:
      replicas:
        web: {east: 7}
      asked: [east]
