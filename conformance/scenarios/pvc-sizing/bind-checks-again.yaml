version: 1
purpose: A bind is refused if the room that the filter saw has been taken since.
profile: hardened
features: [bind]
cluster:
  nodes: [node-a]
  manifests:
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
      kind: Pod
      metadata: {name: web}
      spec:
        containers: [{name: app, image: pause}]
        schedulerName: nobody
        volumes:
          - {name: data, persistentVolumeClaim: {claimName: data}}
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
      passed: [node-a]
  - apply:
      - apiVersion: schedcore.dev/v1alpha1
        kind: Host
        metadata: {name: node-a}
        spec: {storages: [{name: ssd, type: local, capacity: 10Gi, used: 5Gi}]}
  - bind: {pod: web, node: node-a}
    expect:
      error: "Out of local storage for volume: 8192/5120 (request/free)MB"
