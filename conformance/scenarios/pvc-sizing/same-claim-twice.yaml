version: 1
purpose: Two volumes that name one claim are charged once.
profile: hardened
features: []
cluster:
  nodes: [node-a, node-b]
  manifests:
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-a}
      spec: {storages: [{name: ssd, type: local, capacity: 6Gi}]}
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-b}
      spec: {storages: [{name: ssd, type: local, capacity: 10Gi}]}
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: data}
      spec:
        storageClassName: csi-yunion
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 6Gi}}
steps:
  - filter:
      pod:
        apiVersion: v1
        kind: Pod
        metadata: {name: web}
        spec:
          containers: [{name: app, image: pause}]
          volumes:
            - {name: first, persistentVolumeClaim: {claimName: data}}
            - {name: second, persistentVolumeClaim: {claimName: data}}
    expect:
      passed: [node-b]
      refused:
        node-a: "Out of local storage for volume: 6144/6144 (request/free)MB"
