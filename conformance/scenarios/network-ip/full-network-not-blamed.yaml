version: 1
purpose: A full network that the pod did not ask for is a mismatch, and not a shortage.
profile: hardened
features: []
cluster:
  nodes: [node-a]
  manifests:
    - apiVersion: schedcore.dev/v1alpha1
      kind: Network
      metadata: {name: full}
      spec: {id: net-full, startIP: 203.0.113.1, endIP: 203.0.113.2, reservedIPs: [203.0.113.1, 203.0.113.2]}
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-a}
      spec: {networks: [full]}
steps:
  - schedule:
      apiVersion: v1
      kind: Pod
      metadata:
        name: web
        annotations: {cni.yunion.io/network: vlan-10}
      spec: {containers: [{name: app, image: pause}]}
    expect:
      pending: true
      refused:
        node-a: {exactly: "Network full:net-full or id not match vlan-10"}
