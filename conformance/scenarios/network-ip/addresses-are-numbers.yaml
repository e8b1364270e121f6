version: 1
purpose: Addresses are compared as numbers, and not as text.
profile: core
features: []
cluster:
  nodes: [node-a, node-b]
  manifests:
    - apiVersion: schedcore.dev/v1alpha1
      kind: Network
      metadata: {name: vlan-10}
      spec: {id: net-10, startIP: 192.0.2.10, endIP: 192.0.2.20}
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-a}
      spec: {networks: [vlan-10]}
    - apiVersion: schedcore.dev/v1alpha1
      kind: Network
      metadata: {name: wide}
      spec: {startIP: 192.0.2.99, endIP: 192.0.2.200}
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-b}
      spec: {networks: [wide]}
steps:
  # As text, 192.0.2.100 lies between .10 and .20, and before .99.
  - schedule:
      apiVersion: v1
      kind: Pod
      metadata:
        name: web
        annotations: {cni.yunion.io/ip: 192.0.2.100}
      spec: {containers: [{name: app, image: pause}]}
    expect:
      node: node-b
      refused:
        node-a: "Network vlan-10 not contains ip 192.0.2.100"
