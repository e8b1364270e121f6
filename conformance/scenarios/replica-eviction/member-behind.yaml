version: 1
purpose: Stuck pods that a member has not removed yet are not taken from its count, whoever lowered it.
profile: hardened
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
        resource: {apiVersion: apps/v1, kind: Deployment, namespace: default, name: web}
        replicas: 8
        clusters: [{name: east, replicas: 6}]
      status:
        aggregatedStatus:
          - {clusterName: east, status: {replicas: 8, updatedReplicas: 8, readyReplicas: 1}}
steps:
  - expect:
      pods:
        - {in: east, ready: 5, unschedulable: 3}
  - age: 6m
  # The member has eight pods for a share of six, so two of the stuck ones are about to go.
  - deschedule: {}
    expect:
      unchanged: [web]
  - apply:
      - apiVersion: work.karmada.io/v1alpha2
        kind: ResourceBinding
        metadata: {name: web}
        spec: {clusters: [{name: east, replicas: 8}]}
  - deschedule: {}
    expect:
      replicas:
        web: {east: 5}
  # Nothing is propagated here, so the member still has its three stuck pods.
  - deschedule: {}
    expect:
      unchanged: [web]
