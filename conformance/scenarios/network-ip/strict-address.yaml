version: 1
purpose: An octet past 255 does not spill into the next one, and a malformed address is reported once.
profile: hardened
features: []
cluster:
  nodes: [node-a]
  manifests:
    - apiVersion: schedcore.dev/v1alpha1
      kind: Network
      metadata: {name: wide}
      spec: {startIP: 192.0.2.1, endIP: 198.51.100.254}
    - apiVersion: schedcore.dev/v1alpha1
      kind: Network
      metadata: {name: vlan-20}
      spec: {id: net-20, startIP: 198.51.100.10, endIP: 198.51.100.20}
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-a}
      spec: {networks: [wide, vlan-20]}
steps:
  - schedule:
      apiVersion: v1
      kind: Pod
      metadata:
        name: octet
        annotations: {cni.yunion.io/ip: 192.0.2.300}
      spec: {containers: [{name: app, image: pause}]}
    expect:
      pending: true
      refused:
        node-a: "invalid number 300"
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
        node-a: {exactly: "invalid ip address 192.0.2"}
