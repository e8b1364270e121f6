version: 1
purpose: A missing claim refuses every node by name, and does not switch the check off.
profile: hardened
features: []
cluster:
  nodes: [node-a, node-b]
  manifests:
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-a}
      spec: {storages: [{name: ssd, type: local, capacity: 5Gi}]}
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-b}
      spec: {storages: [{name: ssd, type: local, capacity: 20Gi}]}
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: data}
      spec:
        storageClassName: csi-yunion
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 1Gi}}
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
            - {name: ghost, persistentVolumeClaim: {claimName: ghost}}
    expect:
      passed: []
      refused:
        node-a: '"ghost" not found'
        node-b: '"ghost" not found'
