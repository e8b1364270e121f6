version: 1
purpose: The network is checked before storage, and the first failure is the reason.
profile: core
features: []
cluster:
  nodes: [node-a, node-b]
  manifests:
    - file: manifests/local-class.yaml
    - apiVersion: schedcore.dev/v1alpha1
      kind: Network
      metadata: {name: vlan-10}
      spec: {id: net-10, startIP: 192.0.2.10, endIP: 192.0.2.20}
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-a}
      spec: {storages: [{name: ssd, type: local, capacity: 1Gi}]}
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-b}
      spec:
        networks: [vlan-10]
        storages: [{name: ssd, type: local, capacity: 1Gi}]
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
      metadata:
        name: web
        annotations: {cni.yunion.io/network: vlan-10}
      spec:
        containers: [{name: app, image: pause}]
        volumes:
          - {name: data, persistentVolumeClaim: {claimName: data}}
    expect:
      pending: true
      refused:
        node-a: "Network is empty"
        node-b: "Out of local storage for volume: 10240/1024 (request/free)MB"
