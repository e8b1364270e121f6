version: 1
purpose: A disk that belongs to a zone takes no local storage of the hosts in that zone, with no class or the local one.
profile: hardened
features: []
cluster:
  nodes:
    - {name: node-a, labels: {topology.kubernetes.io/zone: east}}
  manifests:
    - file: manifests/local-class.yaml
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-a}
      spec:
        storages:
          - {name: ssd, type: local, capacity: 100Gi}
    - apiVersion: v1
      kind: PersistentVolume
      metadata: {name: disk}
      spec:
        accessModes: [ReadWriteOnce]
        capacity: {storage: 500Gi}
        csi: {driver: disks.example.com, volumeHandle: disk}
        nodeAffinity:
          required:
            nodeSelectorTerms:
              - matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [east]}]
    - apiVersion: v1
      kind: PersistentVolume
      metadata: {name: block}
      spec:
        storageClassName: csi-yunion
        volumeMode: Block
        accessModes: [ReadWriteOnce]
        capacity: {storage: 500Gi}
        csi: {driver: disks.example.com, volumeHandle: block}
        nodeAffinity:
          required:
            nodeSelectorTerms:
              - matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [east]}]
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
      node: node-a
