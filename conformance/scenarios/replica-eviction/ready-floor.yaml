version: 1
purpose: A count never falls below the ready replicas, and the event tells what was really taken.
profile: core
features: [multi-cluster]
members:
  east:
    nodes: [{name: east-1, cpu: 4}]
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
      status:
        aggregatedStatus:
          - {clusterName: east, status: {readyReplicas: 6}}
steps:
  - expect:
      pods:
        - {in: east, ready: 4, unschedulable: 4}
  - age: 6m
  - deschedule: {}
    expect:
      replicas:
        web: {east: 6}
      events:
        - kind: ResourceBinding
          name: web
          reason: DescheduleBindingSucceed
          type: Normal
          source: karmada-descheduler
          count: 1
          message:
            exactly: >-
              Binding has been descheduled, 2 replica(s) in cluster(east), 2 total descheduled replica(s)
