version: 1
purpose: A member that has reported nothing is asked, and loses its stuck replicas.
profile: core
features: [multi-cluster]
members:
  east:
    nodes: [{name: east-1, cpu: 5}]
hub:
  controllers: [propagation]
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
        - {in: east, ready: 5, unschedulable: 3}
  - age: 6m
  - deschedule: {}
    expect:
      replicas:
        web: {east: 5}
      asked: [east]
