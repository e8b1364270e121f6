version: 1
purpose: A local volume takes room even with no claim, and a volume of another class takes none.
profile: hardened
features: []
cluster:
  nodes: [node-a]
  manifests:
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-a}
      spec: {storages: [{name: ssd, type: local, capacity: 10Gi}]}
    - apiVersion: v1
      kind: PersistentVolume
      metadata: {name: spare}
      spec:
        storageClassName: csi-yunion
        accessModes: [ReadWriteOnce]
        capacity: {storage: 3Gi}
        hostPath: {path: /var/volumes/spare}
        nodeAffinity:
          required:
            nodeSelectorTerms:
              - matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [node-a]}]
    - apiVersion: v1
      kind: PersistentVolume
      metadata: {name: foreign}
      spec:
        storageClassName: remote
        accessModes: [ReadWriteOnce]
        capacity: {storage: 5Gi}
        hostPath: {path: /var/volumes/foreign}
        nodeAffinity:
          required:
            nodeSelectorTerms:
              - matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [node-a]}]
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: data}
      spec:
        storageClassName: csi-yunion
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 8Gi}}
steps:
  - filter:
      pod:
        apiVersion: v1
        kind: Pod
        metadata: {name: web}
        spec:
          containers: [{name: app, image: pause}]
          volumes:
            - {name: data, persistentVolumeClaim: {claimName: data}}
    expect:
      passed: []
      refused:
        node-a: "Out of local storage for volume: 8192/7168 (request/free)MB"
