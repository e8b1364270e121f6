version: 1
purpose: A pod that needs no new volume runs on the full host that has its data.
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
      kind: PersistentVolume
      metadata: {name: old}
      spec:
        storageClassName: csi-yunion
        accessModes: [ReadWriteOnce]
        capacity: {storage: 10Gi}
        hostPath: {path: /var/volumes/old}
        nodeAffinity:
          required:
            nodeSelectorTerms:
              - matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [node-a]}]
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: data}
      spec:
        storageClassName: csi-yunion
        volumeName: old
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 10Gi}}
steps:
  - expect:
      objects:
        - apiVersion: v1
          kind: PersistentVolumeClaim
          metadata: {name: data}
          status: {phase: Bound}
  - schedule:
      apiVersion: v1
      kind: Pod
      metadata: {name: web}
      spec:
        containers: [{name: app, image: pause}]
        volumes:
          - {name: data, persistentVolumeClaim: {claimName: data}}
    expect:
      node: node-a
