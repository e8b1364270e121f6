version: 1
purpose: Only pools whose type is exactly local are counted.
profile: core
features: []
cluster:
  nodes: [node-a]
  manifests:
    - file: manifests/local-class.yaml
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-a}
      spec:
        storages:
          - {name: ssd, type: local, capacity: 2Gi}
          - {name: hdd, type: Local, capacity: 1Ti}
          - {name: nas, type: nfs, capacity: 1Ti}
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: data}
      spec:
        storageClassName: csi-yunion
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 10Gi}}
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
        node-a: "Out of local storage for volume: 10240/2048 (request/free)MB"
