version: 1
purpose: A claim that the scheduler has marked for a host takes room there, once, before it has a volume.
profile: hardened
features: []
cluster:
  nodes: [node-a, node-b]
  manifests:
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-a}
      spec: {storages: [{name: ssd, type: local, capacity: 10Gi}]}
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-b}
      spec: {storages: [{name: ssd, type: local, capacity: 10Gi}]}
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
        resources: {requests: {storage: 6Gi}}
steps:
  # The storage class does not exist, so no volume is ever made for the marked claim.
  - filter:
      pod:
        apiVersion: v1
        kind: Pod
        metadata: {name: other}
        spec:
          containers: [{name: app, image: pause}]
          volumes:
            - {name: logs, persistentVolumeClaim: {claimName: logs}}
    expect:
      passed: [node-b]
      refused:
        node-a: "Out of local storage for volume: 6144/2048 (request/free)MB"
  - filter:
      pod:
        apiVersion: v1
        kind: Pod
        metadata: {name: owner}
        spec:
          containers: [{name: app, image: pause}]
          volumes:
            - {name: data, persistentVolumeClaim: {claimName: data}}
    expect:
      passed: [node-a, node-b]
