version: 1
purpose: Storage is free again when the volume is gone, and not when the pod is.
profile: hardened
features: []
cluster:
  nodes: [node-a]
  manifests:
    - file: manifests/local-class.yaml
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-a}
      spec: {storages: [{name: ssd, type: local, capacity: 10Gi}]}
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: data}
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
  - delete:
      - {apiVersion: v1, kind: Pod, metadata: {name: first}}
    expect:
      absent:
        - {apiVersion: v1, kind: Pod, metadata: {name: first}}
  - filter:
      pod:
        apiVersion: v1
        kind: Pod
        metadata: {name: second}
        spec:
          containers: [{name: app, image: pause}]
          volumes:
            - {name: logs, persistentVolumeClaim: {claimName: logs}}
    expect:
      passed: []
      refused:
        node-a: "Out of local storage for volume: 6144/2048 (request/free)MB"
  - delete:
      - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}}
    expect:
      absent:
        - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}}
  - schedule:
      apiVersion: v1
      kind: Pod
      metadata: {name: second}
      spec:
        containers: [{name: app, image: pause}]
        volumes:
          - {name: logs, persistentVolumeClaim: {claimName: logs}}
    expect:
      node: node-a
