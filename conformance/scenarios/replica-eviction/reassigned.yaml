version: 1
purpose: Replicas that were taken away go to a member that has room, and later sweeps change nothing.
profile: hardened
features: [multi-cluster]
members:
  east:
    nodes: [{name: east-1, cpu: 5}]
  west:
    nodes: [{name: west-1, cpu: 4}]
hub:
  controllers: [propagation, status, scheduler]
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
        replicaRequirements: {resourceRequest: {cpu: "1"}}
        clusters: [{name: east, replicas: 8}]
steps:
  - expect:
      pods:
        - {in: east, ready: 5, unschedulable: 3}
  - age: 6m
  - deschedule: {}
    expect:
      replicas:
        web: {east: 5, west: 3}
      pods:
        - {in: east, ready: 5, unschedulable: 0}
        - {in: west, ready: 3, unschedulable: 0}
  - age: 6m
  - deschedule: {}
    expect:
      unchanged: [web]
      asked: []
