version: 1
purpose: A volume lies in one pool, so a claim that is larger than each is refused with the largest.
profile: hardened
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
          - {name: ssd, type: local, capacity: 60Gi}
          - {name: hdd, type: local, capacity: 50Gi}
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-b}
      spec:
        storages:
          - {name: ssd, type: local, capacity: 101Gi}
          - {name: hdd, type: local, capacity: 1Gi}
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: data}
      spec:
        storageClassName: csi-yunion
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 100Gi}}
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
      node: node-b
      refused:
        node-a: "Out of local storage for volume: 102400/61440 (request/free)MB"
