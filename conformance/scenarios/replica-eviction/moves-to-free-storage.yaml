version: 1
purpose: Replicas whose volumes fit on no host move to a member that has room for them.
profile: hardened
features: [multi-cluster]
members:
  east:
    nodes: [{name: east-1, cpu: 16}]
    manifests:
      - apiVersion: storage.k8s.io/v1
        kind: StorageClass
        metadata: {name: csi-yunion}
        provisioner: example.com/local
        volumeBindingMode: WaitForFirstConsumer
      - apiVersion: schedcore.dev/v1alpha1
        kind: Host
        metadata: {name: east-1}
        spec: {storages: [{name: ssd, capacity: 4Gi}]}
  west:
    nodes: [{name: west-1, cpu: 4}]
    manifests:
      - apiVersion: storage.k8s.io/v1
        kind: StorageClass
        metadata: {name: csi-yunion}
        provisioner: example.com/local
        volumeBindingMode: WaitForFirstConsumer
      - apiVersion: schedcore.dev/v1alpha1
        kind: Host
        metadata: {name: west-1}
        spec: {storages: [{name: ssd, capacity: 20Gi}]}
hub:
  controllers: [propagation, status, scheduler]
extender:
  in: [east, west]
cluster:
  manifests:
    - file: manifests/web-with-disk.yaml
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
        replicas: 2
        replicaRequirements: {resourceRequest: {cpu: "1"}}
        clusters: [{name: east, replicas: 2}]
steps:
  - expect:
      pods:
        - {in: east, ready: 0, unschedulable: 2}
  - age: 6m
  - deschedule: {}
    expect:
      replicas:
        web: {west: 2}
      pods:
        - {in: east, ready: 0, unschedulable: 0}
        - {in: west, ready: 2, unschedulable: 0}
