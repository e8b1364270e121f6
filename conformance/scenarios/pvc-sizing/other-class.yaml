version: 1
purpose: A claim of another storage class takes no local storage.
profile: core
features: []
cluster:
  nodes: [node-a, node-b]
  manifests:
    - file: manifests/local-class.yaml
    - apiVersion: storage.k8s.io/v1
      kind: StorageClass
      metadata: {name: remote}
      provisioner: remote.schedcore.dev
      volumeBindingMode: WaitForFirstConsumer
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-a}
      spec: {storages: [{name: ssd, type: local, capacity: 1Gi}]}
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-b}
      spec: {storages: [{name: ssd, type: local, capacity: 2Gi}]}
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: data}
      spec:
        storageClassName: csi-yunion
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 1Gi}}
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: archive}
      spec:
        storageClassName: remote
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 1Ti}}
steps:
  - schedule:
      apiVersion: v1
      kind: Pod
      metadata: {name: web}
      spec:
        containers: [{name: app, image: pause}]
        volumes:
          - {name: archive, persistentVolumeClaim: {claimName: archive}}
          - {name: data, persistentVolumeClaim: {claimName: data}}
    expect:
      node: node-b
      refused:
        node-a: "Out of local storage for volume: 1024/1024 (request/free)MB"
