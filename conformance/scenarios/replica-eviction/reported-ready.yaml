version: 1
purpose: A member that reports all its replicas ready is not asked about stuck pods, even if it has some.
profile: core
features: [multi-cluster]
members:
  east:
    nodes: [{name: east-1, cpu: 6}]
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
          - {clusterName: east, status: {readyReplicas: 8}}
steps:
  - expect:
      pods:
        - {in: east, ready: 6, unschedulable: 2}
  - age: 6m
  - deschedule: {}
    expect:
      unchanged: [web]
      asked: []
