version: 1
purpose: A binding that changes during a sweep is read again. The other write survives, and pods are taken once.
profile: hardened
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
        annotations:
          policy.karmada.io/applied-placement: |
            {"replicaScheduling": {
              "replicaSchedulingType": "Divided",
              "replicaDivisionPreference": "Weighted",
              "weightPreference": {"dynamicWeight": "AvailableReplicas"}}}
      spec:
        resource: {apiVersion: apps/v1, kind: Deployment, namespace: default, name: web}
        replicas: 8
        replicaRequirements: {resourceRequest: {cpu: "1"}}
        clusters: [{name: east, replicas: 8}]
steps:
  - expect:
      pods:
        - {in: east, ready: 5, unschedulable: 3}
  - age: 6m
  - deschedule: {conflict: true}
    expect:
      replicas:
        web: {east: 5}
      objects:
        - apiVersion: work.karmada.io/v1alpha2
          kind: ResourceBinding
          metadata:
            name: web
            annotations: {conformance.schedcore.dev/conflict: written meanwhile}
      events:
        - {kind: ResourceBinding, name: web, reason: DescheduleBindingSucceed, count: 1}
