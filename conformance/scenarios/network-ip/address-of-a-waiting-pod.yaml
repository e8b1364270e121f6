version: 1
purpose: An address that a waiting pod names is not given to a pod that asks for any.
profile: hardened
features: [bind]
cluster:
  nodes: [node-a]
  manifests:
    - apiVersion: schedcore.dev/v1alpha1
      kind: Network
      metadata: {name: tiny}
      spec: {startIP: 192.0.2.10, endIP: 192.0.2.11}
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-a}
      spec: {networks: [tiny]}
    - apiVersion: v1
      kind: Pod
      metadata:
        name: waiting
        annotations: {cni.yunion.io/ip: 192.0.2.10}
      spec:
        containers: [{name: app, image: pause}]
        schedulerName: nobody
steps:
  - schedule:
      apiVersion: v1
      kind: Pod
      metadata:
        name: first
        annotations: {cni.yunion.io/network: tiny}
      spec:
        containers: [{name: app, image: pause}]
    expect:
      node: node-a
      address: 192.0.2.11
  - schedule:
      apiVersion: v1
      kind: Pod
      metadata:
        name: second
        annotations: {cni.yunion.io/network: tiny}
      spec:
        containers: [{name: app, image: pause}]
    expect:
      pending: true
      refused:
        node-a: "Network tiny no free IPs"
  - delete:
      - {apiVersion: v1, kind: Pod, metadata: {name: waiting}}
  - filter:
      pod:
        apiVersion: v1
        kind: Pod
        metadata:
          name: second
          annotations: {cni.yunion.io/network: tiny}
        spec:
          containers: [{name: app, image: pause}]
    expect:
      passed: [node-a]
