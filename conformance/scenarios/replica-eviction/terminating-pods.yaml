version: 1
purpose: A stuck pod that is already being deleted is not counted.
profile: hardened
features: [multi-cluster]
members:
  east:
    nodes: [{name: east-1, cpu: 5}]
hub:
  controllers: [propagation]
cluster:
  manifests:
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {name: web}
      spec:
        replicas: 8
        selector:
          matchLabels: {app: web}
        template:
          metadata:
            labels: {app: web}
            finalizers: [example.com/hold]
          spec:
            containers:
              - {name: app, image: pause, resources: {requests: {cpu: 1}}}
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
steps:
  - expect:
      pods:
        - {in: east, ready: 5, unschedulable: 3}
  # One stuck pod is deleted, and its finalizer keeps it there.
  - apply:
      - apiVersion: work.karmada.io/v1alpha2
        kind: ResourceBinding
        metadata: {name: web}
        spec:
          clusters: [{name: east, replicas: 7}]
    expect:
      pods:
        - {in: east, ready: 5, unschedulable: 2}
  - age: 6m
  - deschedule: {}
    expect:
      replicas:
        web: {east: 5}
