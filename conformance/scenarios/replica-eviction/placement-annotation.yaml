version: 1
purpose: Only the annotation counts, so a missing, empty or malformed one excludes a binding.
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
      spec:
        resource: {apiVersion: apps/v1, kind: Deployment, namespace: default, name: web}
        replicas: 8
        clusters: [{name: east, replicas: 8}]
        placement:
          replicaScheduling: {replicaSchedulingType: Divided, replicaDivisionPreference: Aggregated}
steps:
  - expect:
      pods:
        - {in: east, ready: 5, unschedulable: 3}
  - age: 6m
  - deschedule: {}
    expect:
      unchanged: [web]
      asked: []
  - apply:
      - apiVersion: work.karmada.io/v1alpha2
        kind: ResourceBinding
        metadata:
          name: web
          annotations:
            policy.karmada.io/applied-placement: ""
  - deschedule: {}
    expect:
      unchanged: [web]
      asked: []
  - apply:
      - apiVersion: work.karmada.io/v1alpha2
        kind: ResourceBinding
        metadata:
          name: web
          annotations:
            policy.karmada.io/applied-placement: '{"replicaScheduling":'
  - deschedule: {}
    expect:
      unchanged: [web]
      asked: []
  # Only the placement stood in the way.
  - apply:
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
  - deschedule: {}
    expect:
      replicas:
        web: {east: 5}
