# As from: kubectl get nodes,pods,hosts,networks -A -o yaml
apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: Node
    metadata: {name: node-1}
    status: {allocatable: {cpu: "4", memory: 8Gi, pods: "110"}}
  - apiVersion: v1
    kind: Node
    metadata: {name: node-2}
    status: {allocatable: {cpu: "1", memory: 8Gi, pods: "110"}}
  - apiVersion: schedcore.dev/v1alpha1
    kind: Network
    metadata: {name: vlan-10}
    spec: {cidr: 192.0.2.0/24}
  - apiVersion: schedcore.dev/v1alpha1
    kind: Host
    metadata: {name: node-1}
    spec: {networks: [vlan-10]}
  - apiVersion: schedcore.dev/v1alpha1
    kind: Host
    metadata: {name: node-2}
    spec: {}
  - apiVersion: v1
    kind: Pod
    metadata:
      name: db-0
      namespace: default
      annotations: {cni.yunion.io/network: vlan-10}
      ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: db, uid: "1", controller: true}]
    spec:
      nodeName: node-1
      containers: [{name: db, image: pause, resources: {requests: {cpu: "2", memory: 1Gi}}}]
