version: 1
purpose: Volumes that exist lie in one pool each too, in the one that they name if they do.
profile: hardened
features: []
cluster:
  nodes: [node-a, node-b, node-c]
  manifests:
    - file: manifests/local-class.yaml
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-a}
      spec:
        storages:
          - {name: ssd, type: local, capacity: 60Gi}
          - {name: hdd, type: local, capacity: 60Gi}
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-b}
      spec:
        storages:
          - {name: ssd, type: local, capacity: 60Gi}
          - {name: hdd, type: local, capacity: 60Gi}
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-c}
      spec:
        storages:
          - {name: ssd, type: local, capacity: 60Gi}
          - {name: hdd, type: local, capacity: 60Gi}
    - apiVersion: v1
      kind: PersistentVolume
      metadata: {name: a-1}
      spec:
        storageClassName: csi-yunion
        accessModes: [ReadWriteOnce]
        capacity: {storage: 35Gi}
        hostPath: {path: /var/volumes/a-1}
        nodeAffinity:
          required:
            nodeSelectorTerms:
              - matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [node-a]}]
    - apiVersion: v1
      kind: PersistentVolume
      metadata: {name: a-2}
      spec:
        storageClassName: csi-yunion
        accessModes: [ReadWriteOnce]
        capacity: {storage: 35Gi}
        hostPath: {path: /var/volumes/a-2}
        nodeAffinity:
          required:
            nodeSelectorTerms:
              - matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [node-a]}]
    - apiVersion: v1
      kind: PersistentVolume
      metadata:
        name: b-1
        annotations: {schedcore.dev/pool: ssd}
      spec:
        storageClassName: csi-yunion
        accessModes: [ReadWriteOnce]
        capacity: {storage: 25Gi}
        hostPath: {path: /var/volumes/b-1}
        nodeAffinity:
          required:
            nodeSelectorTerms:
              - matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [node-b]}]
    - apiVersion: v1
      kind: PersistentVolume
      metadata:
        name: b-2
        annotations: {schedcore.dev/pool: hdd}
      spec:
        storageClassName: csi-yunion
        accessModes: [ReadWriteOnce]
        capacity: {storage: 25Gi}
        hostPath: {path: /var/volumes/b-2}
        nodeAffinity:
          required:
            nodeSelectorTerms:
              - matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [node-b]}]
    - apiVersion: v1
      kind: PersistentVolume
      metadata: {name: c-1}
      spec:
        storageClassName: csi-yunion
        accessModes: [ReadWriteOnce]
        capacity: {storage: 25Gi}
        hostPath: {path: /var/volumes/c-1}
        nodeAffinity:
          required:
            nodeSelectorTerms:
              - matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [node-c]}]
    - apiVersion: v1
      kind: PersistentVolume
      metadata: {name: c-2}
      spec:
        storageClassName: csi-yunion
        accessModes: [ReadWriteOnce]
        capacity: {storage: 25Gi}
        hostPath: {path: /var/volumes/c-2}
        nodeAffinity:
          required:
            nodeSelectorTerms:
              - matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [node-c]}]
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: data}
      spec:
        storageClassName: csi-yunion
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 40Gi}}
steps:
  - schedule:
      apiVersion: v1
      kind: Pod
      metadata: {name: web}
      spec:
        containers: [{name: app, image: pause}]
        volumes:
          - {name: data, persistentVolumeClaim: {claimName: data}}
    expect:
      node: node-c
      refused:
        node-a: "Out of local storage for volume: 40960/25600 (request/free)MB"
        node-b: "Out of local storage for volume: 40960/35840 (request/free)MB"
