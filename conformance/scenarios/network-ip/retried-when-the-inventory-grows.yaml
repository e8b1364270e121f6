version: 1
purpose: A pod that found no address is placed as soon as its network is given one more.
profile: hardened
features: [bind]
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
    - apiVersion: v1
      kind: Pod
      metadata: {name: holder, annotations: {cni.yunion.io/network: tiny, cni.yunion.io/ip: 192.0.2.10}}
      spec:
        nodeName: node-a
        containers: [{name: app, image: pause}]
steps:
  - schedule:
      apiVersion: v1
      kind: Pod
      metadata: {name: web, annotations: {cni.yunion.io/network: tiny}}
      spec:
        containers: [{name: app, image: pause}]
    expect:
      pending: true
      refused: {node-a: Network tiny no free IPs}
  - apply:
      - apiVersion: schedcore.dev/v1alpha1
        kind: Network
        metadata: {name: tiny}
        spec: {endIP: 192.0.2.11}
    expect:
      objects:
        - apiVersion: v1
          kind: Pod
          metadata: {name: web, annotations: {cni.yunion.io/ip: 192.0.2.11}}
          spec: {nodeName: node-a}
