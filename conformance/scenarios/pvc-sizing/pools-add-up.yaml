version: 1
purpose: The local pools of a host add up, so a pod's claims may need more than any one of them has.
profile: core
features: []
cluster:
  nodes: [node-a, node-b]
  manifests:
    - file: manifests/local-class.yaml
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-a}
      spec:
        storages:
          - {name: ssd, type: local, capacity: 4Gi}
          - {name: hdd, type: local, capacity: 5Gi}
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-b}
      spec:
        storages:
          - {name: ssd, type: local, capacity: 6Gi}
          - {name: hdd, type: local, capacity: 6Gi}
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: data}
      spec:
        storageClassName: csi-yunion
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 5Gi}}
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: logs}
      spec:
        storageClassName: csi-yunion
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 5Gi}}
steps:
  - schedule:
      apiVersion: v1
      kind: Pod
      metadata: {name: web}
      spec:
        containers: [{name: app, image: pause}]
        volumes:
          - {name: data, persistentVolumeClaim: {claimName: data}}
          - {name: logs, persistentVolumeClaim: {claimName: logs}}
    expect:
      node: node-b
      refused:
        node-a: "Out of local storage for volume: 10240/9216 (request/free)MB"
