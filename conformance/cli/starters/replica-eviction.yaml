# `conformance schema` prints every key that can be used here.
version: 1
purpose: A replica that a member cannot place is taken from it.
profile: core  # Or hardened, if the original systems would not pass.
features: [multi-cluster]
members:
  east:
    nodes: [{name: east-1, cpu: 2}]
cluster:  # The hub.
  manifests:
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {name: web}
      spec:
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec: {containers: [{name: app, image: pause, resources: {requests: {cpu: 1}}}]}
    - apiVersion: work.karmada.io/v1alpha2
      kind: ResourceBinding
      metadata:
        name: web
        annotations:
          policy.karmada.io/applied-placement: |
            {"replicaScheduling": {"replicaSchedulingType": "Divided", "replicaDivisionPreference": "Aggregated"}}
      spec:
        resource: {apiVersion: apps/v1, kind: Deployment, namespace: default, name: web}
        replicas: 3
        clusters: [{name: east, replicas: 3}]
steps:
  - expect:
      pods: [{in: east, ready: 2, unschedulable: 1}]
  - age: 6m  # Past the threshold of five minutes, without waiting.
  - deschedule: {}
    expect:
      replicas: {web: {east: 2}}
