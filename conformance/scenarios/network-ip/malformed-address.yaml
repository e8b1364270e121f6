version: 1
purpose: An address that is not four numbers is refused, with the part that is wrong.
profile: core
features: []
cluster:
  nodes: [node-a]
  manifests:
    - apiVersion: schedcore.dev/v1alpha1
      kind: Network
      metadata: {name: vlan-10}
      spec: {id: net-10, startIP: 192.0.2.10, endIP: 192.0.2.20}
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-a}
      spec: {networks: [vlan-10]}
steps:
  - schedule:
      apiVersion: v1
      kind: Pod
      metadata:
        name: short
        annotations: {cni.yunion.io/ip: 192.0.2}
      spec: {containers: [{name: app, image: pause}]}
    expect:
      pending: true
      refused:
        node-a: "invalid ip address 192.0.2"
  - schedule:
      apiVersion: v1
      kind: Pod
      metadata:
        name: letters
        annotations: {cni.yunion.io/ip: 192.0.2.x}
      spec: {containers: [{name: app, image: pause}]}
    expect:
      pending: true
      refused:
        node-a: "invalid number x"
