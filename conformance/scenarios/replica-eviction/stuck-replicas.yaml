version: 1
purpose: Replicas that a member cannot place are taken from it, with an event on the binding and the workload.
profile: core
features: [multi-cluster]
members:
  east:
    nodes: [{name: east-1, cpu: 5}]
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
      pods:
        - {in: east, ready: 5, unschedulable: 0}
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
        - kind: Deployment
          name: web
          reason: DescheduleBindingSucceed
          type: Normal
          source: karmada-descheduler
          count: 1
          message:
            exactly: >-
              Binding has been descheduled, 3 replica(s) in cluster(east), 3 total descheduled replica(s)
