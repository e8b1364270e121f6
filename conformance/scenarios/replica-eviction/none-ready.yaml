version: 1
purpose: A member that places nothing loses all its replicas, and keeps its place in the binding.
profile: core
features: [multi-cluster]
members:
  east:
    nodes: [{name: east-1, cpu: 500m}]
  west:
    nodes: [{name: west-1, cpu: 2}]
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
        replicas: 10
        clusters: [{name: east, replicas: 8}, {name: west, replicas: 2}]
steps:
  - expect:
      pods:
        - {in: east, ready: 0, unschedulable: 8}
        - {in: west, ready: 2, unschedulable: 0}
  - age: 6m
  - deschedule: {}
    expect:
      replicas:
        web: {east: 0, west: 2}
      objects:
        - apiVersion: work.karmada.io/v1alpha2
          kind: ResourceBinding
          metadata: {name: web}
          spec:
            clusters: [{name: east, replicas: null}, {name: west, replicas: 2}]
      events:
        - kind: ResourceBinding
          name: web
          reason: DescheduleBindingSucceed
          type: Normal
          source: karmada-descheduler
          count: 1
          message:
            exactly: >-
              Binding has been descheduled, 8 replica(s) in cluster(east), 8 total descheduled replica(s)
