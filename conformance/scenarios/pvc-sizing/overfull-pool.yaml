version: 1
purpose: An overfull pool counts against the others, and free space may be negative.
profile: core
features: []
cluster:
  nodes: [node-a, node-b]
  manifests:
    - file: manifests/local-class.yaml
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-a}
      spec: {storages: [{name: ssd, type: local, capacity: 10Gi, used: 12Gi}]}
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-b}
      spec:
        storages:
          - {name: ssd, type: local, capacity: 10Gi, used: 12Gi}
          - {name: hdd, type: local, capacity: 3Gi}
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: data}
      spec:
        storageClassName: csi-yunion
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 2Gi}}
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
      pending: true
      refused:
        node-a: "Out of local storage for volume: 2048/-2048 (request/free)MB"
        node-b: "Out of local storage for volume: 2048/1024 (request/free)MB"
