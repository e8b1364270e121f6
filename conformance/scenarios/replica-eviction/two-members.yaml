version: 1
purpose: One update lowers every short member, and its event lists them in the order of the binding.
profile: core
features: [multi-cluster]
members:
  east:
    nodes: [{name: east-1, cpu: 3}]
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
        replicas: 8
        clusters: [{name: west, replicas: 4}, {name: east, replicas: 4}]
steps:
  - expect:
      pods:
        - {in: east, ready: 3, unschedulable: 1}
        - {in: west, ready: 2, unschedulable: 2}
  - age: 6m
  - deschedule: {}
    expect:
      replicas:
        web: {west: 2, east: 3}
      events:
        - kind: ResourceBinding
          name: web
          reason: DescheduleBindingSucceed
          type: Normal
          source: karmada-descheduler
          count: 1
          message:
            exactly: >-
              Binding has been descheduled, 2 replica(s) in cluster(west), 1 replica(s) in cluster(east), 3
              total descheduled replica(s)
