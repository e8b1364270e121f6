version: 1
purpose: When no member has enough addresses the sweeps settle on a shortfall, which ends when a network grows.
profile: hardened
features: [multi-cluster, bind]
members:
  east:
    nodes: [{name: east-1, cpu: 16}]
    manifests:
      - apiVersion: schedcore.dev/v1alpha1
        kind: Network
        metadata: {name: office}
        spec: {startIP: 192.0.2.1, endIP: 192.0.2.2}
      - apiVersion: schedcore.dev/v1alpha1
        kind: Host
        metadata: {name: east-1}
        spec: {networks: [office]}
  west:
    nodes: [{name: west-1, cpu: 4}]
    manifests:
      - apiVersion: schedcore.dev/v1alpha1
        kind: Network
        metadata: {name: office}
        spec: {startIP: 192.0.2.1, endIP: 192.0.2.1}
      - apiVersion: schedcore.dev/v1alpha1
        kind: Host
        metadata: {name: west-1}
        spec: {networks: [office]}
hub:
  controllers: [propagation, status, scheduler]
extender:
  in: [east, west]
cluster:
  manifests:
    - file: manifests/web-in-office.yaml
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
        replicas: 5
        replicaRequirements: {resourceRequest: {cpu: "1"}}
        clusters: [{name: east, replicas: 5}]
steps:
  - expect:
      pods:
        - {in: east, ready: 2, unschedulable: 3}
  - age: 6m
  - deschedule: {}
    expect:
      replicas:
        web: {east: 2}
      events:
        - kind: ResourceBinding
          name: web
          reason: ScheduleBindingFailed
          type: Warning
          message: available replicas 1 are not enough
  - age: 6m
  - deschedule: {}
    expect:
      unchanged: [web]
  - apply:
      - apiVersion: schedcore.dev/v1alpha1
        kind: Network
        metadata: {name: office}
        spec: {startIP: 192.0.2.1, endIP: 192.0.2.3}
    in: west
    expect:
      replicas:
        web: {east: 2, west: 3}
      pods:
        - {in: east, ready: 2, unschedulable: 0}
        - {in: west, ready: 3, unschedulable: 0}
