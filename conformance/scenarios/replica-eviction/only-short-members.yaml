version: 1
purpose: A member that has all its replicas ready is neither asked nor changed, nor named in the event.
profile: core
features: [multi-cluster]
members:
  east:
    nodes: [{name: east-1, cpu: 1}]
  west:
    nodes: [{name: west-1, cpu: 4}]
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
        clusters: [{name: east, replicas: 4}, {name: west, replicas: 4}]
steps:
  - expect:
      pods:
        - {in: east, ready: 1, unschedulable: 3}
        - {in: west, ready: 4, unschedulable: 0}
  - age: 6m
  - deschedule: {}
    expect:
      replicas:
        web: {east: 1, west: 4}
      asked: [east]
      events:
        - kind: ResourceBinding
          name: web
          reason: DescheduleBindingSucceed
          type: Normal
          source: karmada-descheduler
          count: 1
          message:
            exactly: >-
              Binding has been descheduled, 3 replica(s) in cluster(east), 3 total descheduled replica(s)
