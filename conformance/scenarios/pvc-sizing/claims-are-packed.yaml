version: 1
purpose: A pod's claims pass and get their volumes if any arrangement holds them, even where first fit finds none.
profile: hardened
features: []
cluster:
  nodes: [node-a, node-b]
  manifests:
    - file: manifests/local-class.yaml
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-a}
      spec:
        storages:
          - {name: ssd, type: local, capacity: 71Gi}
          - {name: hdd, type: local, capacity: 55Gi}
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-b}
      spec:
        storages:
          - {name: ssd, type: local, capacity: 69Gi}
          - {name: hdd, type: local, capacity: 59Gi}
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: part-a}
      spec:
        storageClassName: csi-yunion
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 30Gi}}
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: part-b}
      spec:
        storageClassName: csi-yunion
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 30Gi}}
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: part-c}
      spec:
        storageClassName: csi-yunion
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 20Gi}}
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: part-d}
      spec:
        storageClassName: csi-yunion
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 20Gi}}
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: part-e}
      spec:
        storageClassName: csi-yunion
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 20Gi}}
steps:
  # node-a takes 30 + 20 + 20 and 30 + 20. On node-b, 69 holds at most 60, and 59 at most 50.
  - schedule:
      apiVersion: v1
      kind: Pod
      metadata: {name: web}
      spec:
        containers: [{name: app, image: pause}]
        volumes:
          - {name: part-a, persistentVolumeClaim: {claimName: part-a}}
          - {name: part-b, persistentVolumeClaim: {claimName: part-b}}
          - {name: part-c, persistentVolumeClaim: {claimName: part-c}}
          - {name: part-d, persistentVolumeClaim: {claimName: part-d}}
          - {name: part-e, persistentVolumeClaim: {claimName: part-e}}
    expect:
      node: node-a
      refused:
        node-b: "Out of local storage for volume: 122880/70656 (request/free)MB"
