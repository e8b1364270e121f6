version: 1
purpose: If the others lack room for all that was taken away, the binding stays short and says so, until they grow.
profile: hardened
features: [multi-cluster]
members:
  east:
    nodes: [{name: east-1, cpu: 5}]
  west:
    nodes: [{name: west-1, cpu: 2}]
hub:
  controllers: [propagation, status, scheduler]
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
  - deschedule: {}
    expect:
      replicas:
        web: {east: 5}
      events:
        - kind: ResourceBinding
          name: web
          reason: ScheduleBindingFailed
          type: Warning
          message: available replicas 2 are not enough
  - apply:
      - apiVersion: v1
        kind: Node
        metadata: {name: west-2}
        status:
          capacity: &size {cpu: "1", memory: 8Gi, pods: "110"}
          allocatable: *size
    in: west
    expect:
      replicas:
        web: {east: 5, west: 3}
      pods:
        - {in: west, ready: 3, unschedulable: 0}
