version: 1
purpose: A pod on the host's network takes no address, and needs none to be free.
profile: hardened
features: []
cluster:
  nodes: [node-a]
  manifests:
    - apiVersion: schedcore.dev/v1alpha1
      kind: Network
      metadata: {name: tiny}
      spec: {startIP: 192.0.2.10, endIP: 192.0.2.10}
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-a}
      spec: {networks: [tiny]}
steps:
  - schedule:
      apiVersion: v1
      kind: Pod
      metadata:
        name: agent
        annotations: {cni.yunion.io/network: tiny}
      spec:
        containers: [{name: app, image: pause}]
        hostNetwork: true
    expect:
      node: node-a
      objects:
        - apiVersion: v1
          kind: Pod
          metadata:
            name: agent
            annotations: {cni.yunion.io/ip: null}
  - schedule:
      apiVersion: v1
      kind: Pod
      metadata:
        name: web
        annotations: {cni.yunion.io/network: tiny}
      spec:
        containers: [{name: app, image: pause}]
    expect:
      node: node-a
  - schedule:
      apiVersion: v1
      kind: Pod
      metadata:
        name: probe
        annotations: {cni.yunion.io/network: tiny}
      spec:
        containers: [{name: app, image: pause}]
        hostNetwork: true
    expect:
      node: node-a
