version: 1
purpose: Of two pods that both passed the filter for the last address, only one is bound.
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
      metadata:
        name: first
        annotations: {cni.yunion.io/network: tiny}
      spec:
        containers: [{name: app, image: pause}]
        schedulerName: nobody
    - apiVersion: v1
      kind: Pod
      metadata:
        name: second
        annotations: {cni.yunion.io/network: tiny}
      spec:
        containers: [{name: app, image: pause}]
        schedulerName: nobody
steps:
  - filter:
      pod:
        apiVersion: v1
        kind: Pod
        metadata:
          name: first
          annotations: {cni.yunion.io/network: tiny}
        spec: {containers: [{name: app, image: pause}]}
    expect:
      passed: [node-a]
  - filter:
      pod:
        apiVersion: v1
        kind: Pod
        metadata:
          name: second
          annotations: {cni.yunion.io/network: tiny}
        spec: {containers: [{name: app, image: pause}]}
    expect:
      passed: [node-a]
  - bind: {pod: first, node: node-a}
    expect:
      node: node-a
      address: 192.0.2.10
  - bind: {pod: second, node: node-a}
    expect:
      error: Network tiny no free IPs
