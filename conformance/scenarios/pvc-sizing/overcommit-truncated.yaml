version: 1
purpose: An overcommitted capacity is cut to whole MiB, pool by pool.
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
          - {name: ssd, type: local, capacity: 101Mi, overcommit: 1.5}
          - {name: hdd, type: local, capacity: 101Mi, overcommit: 1.5}
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: data}
      spec:
        storageClassName: csi-yunion
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 302Mi}}
steps:
  # Each pool has 151.5 MiB, which counts as 151.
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
        node-a: "Out of local storage for volume: 302/302 (request/free)MB"
