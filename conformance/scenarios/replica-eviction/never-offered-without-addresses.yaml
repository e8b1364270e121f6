version: 1
purpose: Replicas leave a member that has no address left, and are never offered to a larger one that has none either.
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
  north:
    nodes: [{name: north-1, cpu: 4}]
    manifests:
      - apiVersion: schedcore.dev/v1alpha1
        kind: Network
        metadata: {name: office}
        spec: {startIP: 192.0.2.1, endIP: 192.0.2.9}
      - apiVersion: schedcore.dev/v1alpha1
        kind: Host
        metadata: {name: north-1}
        spec: {networks: [office]}
  west:
    nodes: [{name: west-1, cpu: 64}]
    manifests:
      - apiVersion: schedcore.dev/v1alpha1
        kind: Network
        metadata: {name: office}
        spec: {startIP: 192.0.2.1, endIP: 192.0.2.1, reservedIPs: [192.0.2.1]}
      - apiVersion: schedcore.dev/v1alpha1
        kind: Host
        metadata: {name: west-1}
        spec: {networks: [office]}
hub:
  controllers: [propagation, status, scheduler]
extender:
  in: [east, north]  # No pod ever comes to west.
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
      # Only a sweep takes replicas back, so any that west had been offered would still be there.
      replicas:
        web: {east: 2, north: 3}
      pods:
        - {in: east, ready: 2, unschedulable: 0}
        - {in: north, ready: 3, unschedulable: 0}
        - {in: west, ready: 0, unschedulable: 0}
