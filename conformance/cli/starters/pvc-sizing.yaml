# `conformance schema` prints every key that can be used here.
version: 1
purpose: A pod goes to the host that has room for its volume.
profile: core  # Or hardened, if the original systems would not pass.
cluster:
  nodes: [node-a, node-b]
  manifests:
    - apiVersion: storage.k8s.io/v1
      kind: StorageClass
      metadata: {name: csi-yunion}
      provisioner: example.com/local
      volumeBindingMode: WaitForFirstConsumer
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-a}  # A host is named as its node.
      spec: {storages: [{name: ssd, capacity: 2Gi}]}
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-b}
      spec: {storages: [{name: ssd, capacity: 20Gi}]}
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: data}
      spec: {storageClassName: csi-yunion, accessModes: [ReadWriteOnce], resources: {requests: {storage: 5Gi}}}
steps:
  - schedule:
      apiVersion: v1
      kind: Pod
      metadata: {name: db}
      spec:
        containers: [{name: app, image: pause}]
        volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]
    expect:
      node: node-b
      refused: {node-a: Out of local storage}  # A part of the extender's reason.
