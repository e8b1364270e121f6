version: 1
purpose: An update that fails leaves a Warning on the binding and on the workload. The next sweep makes up for it.
profile: hardened
features: [multi-cluster, faults]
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
  - deschedule: {refuseUpdates: not today}
    expect:
      replicas:
        web: {east: 8}
      events:
        - {kind: ResourceBinding, name: web, reason: DescheduleBindingFailed, type: Warning, message: not today}
        - {kind: Deployment, name: web, reason: DescheduleBindingFailed, type: Warning, message: not today}
        - {kind: ResourceBinding, name: web, reason: DescheduleBindingSucceed, count: 0}
  - deschedule: {}
    expect:
      replicas:
        web: {east: 5}
