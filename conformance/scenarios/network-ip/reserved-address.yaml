version: 1
purpose: A reserved address is given to no pod, whether it asks for that one or for any.
profile: hardened
features: [bind]
cluster:
  nodes: [node-a]
  manifests:
    - apiVersion: schedcore.dev/v1alpha1
      kind: Network
      metadata: {name: vlan-10}
      spec: {id: net-10, startIP: 192.0.2.10, endIP: 192.0.2.20, reservedIPs: [192.0.2.10]}
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-a}
      spec: {networks: [vlan-10]}
steps:
  - schedule:
      apiVersion: v1
      kind: Pod
      metadata:
        name: asks
        annotations: {cni.yunion.io/ip: 192.0.2.10}
      spec: {containers: [{name: app, image: pause}]}
    expect:
      pending: true
      refused:
        node-a: "Network vlan-10 ip 192.0.2.10 is reserved"
  - schedule:
      apiVersion: v1
      kind: Pod
      metadata:
        name: any
        annotations: {cni.yunion.io/network: vlan-10}
      spec: {containers: [{name: app, image: pause}]}
    expect:
      node: node-a
      address: 192.0.2.11
