version: 1
purpose: One free address is enough.
profile: core
features: []
cluster:
  nodes: [node-a]
  manifests:
    - apiVersion: schedcore.dev/v1alpha1
      kind: Network
      metadata: {name: nearly-full}
      spec: {startIP: 192.0.2.10, endIP: 192.0.2.12, reservedIPs: [192.0.2.10, 192.0.2.12]}
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-a}
      spec: {networks: [nearly-full]}
steps:
  - schedule:
      apiVersion: v1
      kind: Pod
      metadata:
        name: web
        annotations: {cni.yunion.io/network: nearly-full}
      spec: {containers: [{name: app, image: pause}]}
    expect:
      node: node-a
