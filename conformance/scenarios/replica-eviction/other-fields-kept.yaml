version: 1
purpose: Only a cluster's count changes, and the binding's total stays for the scheduler to make up.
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
        labels: {team: shop}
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
        propagateDeps: true
steps:
  - expect:
      pods:
        - {in: east, ready: 5, unschedulable: 3}
  - age: 6m
  - deschedule: {}
    expect:
      replicas:
        web: {east: 5}
      objects:
        - apiVersion: work.karmada.io/v1alpha2
          kind: ResourceBinding
          metadata: {name: web, labels: {team: shop}}
          spec: {replicas: 8, propagateDeps: true}
        - apiVersion: apps/v1
          kind: Deployment
          metadata: {name: web}
          spec: {replicas: 8}
