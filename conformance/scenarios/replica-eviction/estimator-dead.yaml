version: 1
purpose: An estimator that refuses connections leaves its own member unchanged, and holds no other back.
profile: hardened
features: [multi-cluster]
members:
  east:
    nodes: [{name: east-1, cpu: 1}]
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
        replicaRequirements: {resourceRequest: {cpu: "1"}}
        clusters: [{name: east, replicas: 4}, {name: west, replicas: 4}]
steps:
  - expect:
      pods:
        - {in: east, ready: 1, unschedulable: 3}
        - {in: west, ready: 2, unschedulable: 2}
  - age: 6m
  - deschedule: {dead: [east]}
    expect:
      replicas:
        web: {east: 4, west: 2}
  - deschedule: {}
    expect:
      replicas:
        web: {east: 1, west: 2}
