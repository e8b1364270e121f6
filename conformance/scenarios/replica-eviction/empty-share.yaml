version: 1
purpose: A member that has been given no replicas is not asked.
profile: hardened
features: [multi-cluster]
members:
  east:
    nodes: [{name: east-1, cpu: 4}]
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
        replicas: 4
        clusters: [{name: east, replicas: 4}, {name: west}]
steps:
  - expect:
      pods:
        - {in: east, ready: 4, unschedulable: 0}
        - {in: west, ready: 0, unschedulable: 0}
  - deschedule: {}
    expect:
      unchanged: [web]
      asked: []
