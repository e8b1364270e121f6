version: 1
purpose: A request is rounded down to whole MiB.
profile: core
features: []
cluster:
  nodes: [node-a, node-b]
  manifests:
    - file: manifests/local-class.yaml
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-a}
      spec: {storages: [{name: ssd, type: local, capacity: 1024Mi}]}
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-b}
      spec: {storages: [{name: ssd, type: local, capacity: 1025Mi}]}
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: data}
      spec:
        storageClassName: csi-yunion
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 1074790399}}
steps:
  # The claim is one byte short of 1025 MiB.
  - schedule:
      apiVersion: v1
      kind: Pod
      metadata: {name: web}
      spec:
        containers: [{name: app, image: pause}]
        volumes:
          - {name: data, persistentVolumeClaim: {claimName: data}}
    expect:
      node: node-b
      refused:
        node-a: "Out of local storage for volume: 1024/1024 (request/free)MB"
