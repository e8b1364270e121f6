version: 1
purpose: A claim that already has its volume costs nothing more.
profile: core
features: []
cluster:
  nodes: [node-a, node-b]
  manifests:
    - file: manifests/local-class.yaml
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-a}
      spec: {storages: [{name: ssd, type: local, capacity: 1Gi}]}
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-b}
      spec: {storages: [{name: ssd, type: local, capacity: 2Gi}]}
    - apiVersion: v1
      kind: PersistentVolume
      metadata: {name: old}
      spec:
        storageClassName: csi-yunion
        accessModes: [ReadWriteOnce]
        capacity: {storage: 100Gi}
        hostPath: {path: /var/volumes/old}
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: archive}
      spec:
        storageClassName: csi-yunion
        volumeName: old
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 100Gi}}
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: data}
      spec:
        storageClassName: csi-yunion
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 1Gi}}
steps:
  - expect:
      objects:
        - apiVersion: v1
          kind: PersistentVolumeClaim
          metadata: {name: archive}
          status: {phase: Bound}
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
