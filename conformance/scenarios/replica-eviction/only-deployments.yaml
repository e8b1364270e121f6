version: 1
purpose: Only a binding of an apps/v1 Deployment is descheduled.
profile: core
features: [multi-cluster]
members:
  east:
    nodes: [{name: east-1, cpu: 5}]
    manifests:
      - file: manifests/web.yaml
hub:
  controllers: []
cluster:
  manifests:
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
        resource: {apiVersion: apps/v1, kind: StatefulSet, namespace: default, name: web}
        replicas: 8
        clusters: [{name: east, replicas: 8}]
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
        metadata: {name: web}
        spec:
          resource: {apiVersion: apps/v1beta2, kind: Deployment}
  - deschedule: {}
    expect:
      unchanged: [web]
      asked: []
  - apply:
      - apiVersion: work.karmada.io/v1alpha2
        kind: ResourceBinding
        metadata: {name: web}
        spec:
          resource: {apiVersion: apps/v1, kind: Deployment}
  - deschedule: {}
    expect:
      replicas:
        web: {east: 5}
