version: 1
purpose: An address is free again once its pod is gone.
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
steps:
  - schedule:
      apiVersion: v1
      kind: Pod
      metadata:
        name: first
        annotations: {cni.yunion.io/network: tiny}
      spec: {containers: [{name: app, image: pause}]}
    expect:
      node: node-a
      address: 192.0.2.10
  - filter:
      pod:
        apiVersion: v1
        kind: Pod
        metadata:
          name: second
          annotations: {cni.yunion.io/network: tiny}
        spec: {containers: [{name: app, image: pause}]}
    expect:
      passed: []
      refused:
        node-a: "Network tiny no free IPs"
  - delete:
      - {apiVersion: v1, kind: Pod, metadata: {name: first}}
    expect:
      absent:
        - {apiVersion: v1, kind: Pod, metadata: {name: first}}
  - schedule:
      apiVersion: v1
      kind: Pod
      metadata:
        name: second
        annotations: {cni.yunion.io/network: tiny}
      spec: {containers: [{name: app, image: pause}]}
    expect:
      node: node-a
      address: 192.0.2.10
