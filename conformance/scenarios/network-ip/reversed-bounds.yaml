version: 1
purpose: A range whose start is above its end is read the other way round.
profile: core
features: []
cluster:
  nodes: [node-a]
  manifests:
    - apiVersion: schedcore.dev/v1alpha1
      kind: Network
      metadata: {name: reversed}
      spec: {startIP: 192.0.2.20, endIP: 192.0.2.10}
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-a}
      spec: {networks: [reversed]}
steps:
  - schedule:
      apiVersion: v1
      kind: Pod
      metadata:
        name: inside
        annotations: {cni.yunion.io/ip: 192.0.2.15}
      spec: {containers: [{name: app, image: pause}]}
    expect:
      node: node-a
  - schedule:
      apiVersion: v1
      kind: Pod
      metadata:
        name: outside
        annotations: {cni.yunion.io/ip: 192.0.2.21}
      spec: {containers: [{name: app, image: pause}]}
    expect:
      pending: true
      refused:
        node-a: "Network reversed not contains ip 192.0.2.21"
