version: 1
purpose: A volume that is retained takes its room after its claim is gone.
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
      reclaimPolicy: Retain
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-a}
      spec:
        storages:
          - {name: ssd, type: local, capacity: 10Gi}
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata:
        name: data
        annotations: {volume.kubernetes.io/selected-node: node-a}
      spec:
        storageClassName: csi-yunion
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 8Gi}}
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: logs}
      spec:
        storageClassName: csi-yunion
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 4Gi}}
steps:
  - expect:
      objects:
        - apiVersion: v1
          kind: PersistentVolumeClaim
          metadata: {name: data}
          status: {phase: Bound}
  - delete:
      - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}}
    expect:
      absent:
        - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}}
  - schedule:
      apiVersion: v1
      kind: Pod
      metadata: {name: web}
      spec:
        containers: [{name: app, image: pause}]
        volumes:
          - {name: logs, persistentVolumeClaim: {claimName: logs}}
    expect:
      pending: true
      refused:
        node-a: "Out of local storage for volume: 4096/2048 (request/free)MB"
