version: 1
purpose: A claim that is enlarged takes its new size at once, before its volume has grown.
profile: hardened
features: []
cluster:
  nodes: [node-a]
  manifests:
    - apiVersion: storage.k8s.io/v1
      kind: StorageClass
      metadata: {name: csi-yunion}
      provisioner: local.schedcore.dev
      volumeBindingMode: WaitForFirstConsumer
      allowVolumeExpansion: true
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-a}
      spec:
        storages:
          - {name: ssd, type: local, capacity: 10Gi}
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: data}
      spec:
        storageClassName: csi-yunion
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 2Gi}}
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: logs}
      spec:
        storageClassName: csi-yunion
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 4Gi}}
steps:
  - schedule:
      apiVersion: v1
      kind: Pod
      metadata: {name: first}
      spec:
        containers: [{name: app, image: pause}]
        volumes:
          - {name: data, persistentVolumeClaim: {claimName: data}}
    expect:
      node: node-a
  - apply:
      - apiVersion: v1
        kind: PersistentVolumeClaim
        metadata: {name: data}
        spec: {resources: {requests: {storage: 7Gi}}}
  - schedule:
      apiVersion: v1
      kind: Pod
      metadata: {name: second}
      spec:
        containers: [{name: app, image: pause}]
        volumes:
          - {name: logs, persistentVolumeClaim: {claimName: logs}}
    expect:
      pending: true
      refused:
        node-a: "Out of local storage for volume: 4096/3072 (request/free)MB"
