version: 1
purpose: A claim that will be bound to an existing volume needs no new room, and the volume counts at its full size.
profile: hardened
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
          - {name: ssd, type: local, capacity: 10Gi}
    - apiVersion: v1
      kind: PersistentVolume
      metadata: {name: spare}
      spec:
        storageClassName: csi-yunion
        accessModes: [ReadWriteOnce]
        capacity: {storage: 9Gi}
        hostPath: {path: /var/volumes/spare}
        nodeAffinity:
          required:
            nodeSelectorTerms:
              - matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [node-a]}]
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: data}
      spec:
        storageClassName: csi-yunion
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 6Gi}}
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: logs}
      spec:
        storageClassName: csi-yunion
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 2Gi}}
steps:
  - expect:
      objects:
        - apiVersion: v1
          kind: PersistentVolume
          metadata: {name: spare}
          status: {phase: Available}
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
  - schedule:
      apiVersion: v1
      kind: Pod
      metadata: {name: second}
      spec:
        containers: [{name: app, image: pause}]
        volumes:
          - {name: logs, persistentVolumeClaim: {claimName: logs}}
    expect:
      pending: true
      refused:
        node-a: "Out of local storage for volume: 2048/1024 (request/free)MB"
