version: 1
purpose: When all networks of a host fail, their reasons are listed in the order of the host.
profile: core
features: []
cluster:
  nodes: [node-a, node-b]
  manifests:
    - apiVersion: schedcore.dev/v1alpha1
      kind: Network
      metadata: {name: full}
      spec: {id: net-full, startIP: 203.0.113.1, endIP: 203.0.113.2, reservedIPs: [203.0.113.1, 203.0.113.2]}
    - apiVersion: schedcore.dev/v1alpha1
      kind: Network
      metadata: {name: vlan-10}
      spec: {id: net-10, startIP: 192.0.2.10, endIP: 192.0.2.20}
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-a}
      spec: {networks: [full, vlan-10]}
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-b}
      spec: {networks: [vlan-10, full]}
steps:
  - schedule:
      apiVersion: v1
      kind: Pod
      metadata:
        name: web
        annotations: {cni.yunion.io/network: full}
      spec: {containers: [{name: app, image: pause}]}
    expect:
      pending: true
      refused:
        node-a: "[Network full no free IPs, Network vlan-10:net-10 or id not match full]"
        node-b: "[Network vlan-10:net-10 or id not match full, Network full no free IPs]"
