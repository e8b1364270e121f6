version: 1
purpose: Pods without volumes do not take the last address from a pod whose volume is being made.
profile: hardened
features: [bind]
invariants: [no-stranded-pod, unique-addresses, no-needless-wait]
cluster:
  nodes: [node-a]
  manifests:
    - apiVersion: storage.k8s.io/v1
      kind: StorageClass
      metadata: {name: csi-yunion}
      provisioner: example.com/local
      volumeBindingMode: WaitForFirstConsumer
    - apiVersion: schedcore.dev/v1alpha1
      kind: Network
      metadata: {name: vlan-10}
      spec: {startIP: 192.0.2.10, endIP: 192.0.2.11}
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-a}
      spec: {networks: [vlan-10], storages: [{capacity: 100Gi}]}
steps:
  - burst:
      - apiVersion: v1
        kind: PersistentVolumeClaim
        metadata: {name: data}
        spec: {storageClassName: csi-yunion, accessModes: [ReadWriteOnce], resources: {requests: {storage: 10Gi}}}
      - apiVersion: v1
        kind: Pod
        metadata:
          name: first
          annotations: {cni.yunion.io/network: vlan-10}
        spec: {containers: [{name: app, image: pause}]}
      - apiVersion: v1
        kind: Pod
        metadata:
          name: database
          annotations: {cni.yunion.io/network: vlan-10}
        spec:
          containers: [{name: app, image: pause}]
          volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]
      - apiVersion: v1
        kind: Pod
        metadata:
          name: last
          annotations: {cni.yunion.io/network: vlan-10}
        spec: {containers: [{name: app, image: pause}]}
