version: 1
purpose: Stuck pods are not taken twice from a member that does not report how many pods it has.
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
        clusters: [{name: east, replicas: 8}]
      status:
        aggregatedStatus:
          - {clusterName: east, status: {readyReplicas: 1}}
steps:
  - expect:
      pods:
        - {in: east, ready: 5, unschedulable: 3}
  - age: 6m
  - deschedule: {}
    expect:
      replicas:
        web: {east: 5}
  # Nothing is propagated here, so the member still has its three stuck pods.
  - deschedule: {}
    expect:
      unchanged: [web]
  # Fewer stuck pods do not show that the member has come down to five.
  - in: east
    apply:
      - {apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 7}}
    expect:
      pods:
        - {in: east, ready: 5, unschedulable: 2}
  - deschedule: {}
    expect:
      unchanged: [web]
