version: 1
purpose: A network that cannot be read fails only the hosts that rely on it.
profile: hardened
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
      metadata: {name: broken}
      spec: {startIP: 192.0.2.10}
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-b}
      spec: {networks: [broken]}
steps:
  - schedule:
      apiVersion: v1
      kind: Pod
      metadata:
        name: web
        annotations: {cni.yunion.io/ip: 192.0.2.15}
      spec: {containers: [{name: app, image: pause}]}
    expect:
      node: node-a
      refused:
        node-b: "Network broken is malformed"
