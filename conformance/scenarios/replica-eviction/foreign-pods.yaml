version: 1
purpose: A stuck pod that has the Deployment's labels but is not its own is not counted.
profile: core
features: [multi-cluster]
members:
  east:
    nodes: [{name: east-1, cpu: 5}]
    manifests:
      - apiVersion: v1
        kind: Pod
        metadata: {name: stray, labels: {app: web}}
        spec:
          containers:
            - {name: app, image: pause, resources: {requests: {cpu: 100}}}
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
steps:
  - expect:
      pods:
        - {in: east, ready: 5, unschedulable: 4}
  - age: 6m
  - deschedule: {}
    expect:
      replicas:
        web: {east: 5}
