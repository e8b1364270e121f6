version: 1
purpose: Pods that get stuck after a member has scaled down are taken, although it reports no counts of pods.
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
  - in: east
    apply:
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web}
        spec: {replicas: 5, strategy: {type: Recreate, rollingUpdate: null}}
    expect:
      pods:
        - {in: east, ready: 5, unschedulable: 0}
  - deschedule: {}
    expect:
      unchanged: [web]
  # With two CPUs each, just as many are stuck as before.
  - in: east
    apply:
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web}
        spec: {template: {spec: {containers: [{name: app, resources: {requests: {cpu: 2}}}]}}}
    expect:
      pods:
        - {in: east, ready: 2, unschedulable: 3}
  - age: 6m
  - deschedule: {}
    expect:
      replicas:
        web: {east: 2}
