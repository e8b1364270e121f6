# `conformance schema` prints every key that can be used here.
version: 1
purpose: A pod goes to the host that has the network that it names.
profile: core  # Or hardened, if the original systems would not pass.
cluster:
  nodes: [node-a, node-b]
  manifests:
    - apiVersion: schedcore.dev/v1alpha1
      kind: Network
      metadata: {name: office}
      spec: {startIP: 192.0.2.10, endIP: 192.0.2.20}
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-a}  # A host is named as its node.
      spec: {}
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-b}
      spec: {networks: [office]}
steps:
  - schedule:
      apiVersion: v1
      kind: Pod
      metadata:
        name: web
        annotations: {cni.yunion.io/network: office}
      spec: {containers: [{name: app, image: pause}]}
    expect:
      node: node-b
      refused: {node-a: Network is empty}  # A part of the extender's reason.
