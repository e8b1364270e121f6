version: 1
purpose: A pod that asks for an address holds it only once it is placed.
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
        name: web
        annotations: {cni.yunion.io/ip: 192.0.2.10}
      spec: {containers: [{name: app, image: pause}]}
    expect:
      node: node-a
