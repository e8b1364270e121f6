version: 1
purpose: A claim whose storage class is the empty name does not count as local.
profile: core
features: []
cluster:
  nodes: [node-a]
  manifests:
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-a}
      spec: {storages: [{name: ssd, type: local, capacity: 5Gi}]}
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: data}
      spec:
        storageClassName: ""
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 10Gi}}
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
