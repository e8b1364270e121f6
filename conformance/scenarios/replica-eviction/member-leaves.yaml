version: 1
purpose: The replicas of a member that leaves go to another, and no sweep asks about the one that left.
profile: hardened
features: [multi-cluster]
members:
  east:
    nodes: [{name: east-1, cpu: 1}]
  west:
    nodes: [{name: west-1, cpu: 8}]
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
        clusters: [{name: east, replicas: 4}, {name: west, replicas: 4}]
steps:
  - expect:
      pods:
        - {in: east, ready: 1, unschedulable: 3}
        - {in: west, ready: 4, unschedulable: 0}
  - age: 6m
  - delete:
      - apiVersion: cluster.karmada.io/v1alpha1
        kind: Cluster
        metadata: {name: east}
    expect:
      replicas:
        web: {west: 8}
      pods:
        - {in: east, ready: 0, unschedulable: 0}
        - {in: west, ready: 8, unschedulable: 0}
  - deschedule: {}
    expect:
      unchanged: [web]
      asked: []
