version: 1
purpose: An empty value skips its own check, and only that one.
profile: core
features: []
cluster:
  nodes: [node-a, node-b]
  manifests:
    - apiVersion: schedcore.dev/v1alpha1
      kind: Network
      metadata: {name: vlan-10}
      spec: {id: net-10, startIP: 192.0.2.10, endIP: 192.0.2.20}
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-a}
      spec: {networks: [vlan-10]}
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-b}
      spec: {}
steps:
  - filter:
      pod:
        apiVersion: v1
        kind: Pod
        metadata:
          name: web
          annotations: {cni.yunion.io/network: "", cni.yunion.io/ip: ""}
        spec: {containers: [{name: app, image: pause}]}
    expect:
      passed: [node-a, node-b]
  - filter:
      pod:
        apiVersion: v1
        kind: Pod
        metadata:
          name: web
          annotations: {cni.yunion.io/network: "", cni.yunion.io/ip: 192.0.2.99}
        spec: {containers: [{name: app, image: pause}]}
    expect:
      passed: []
      refused:
        node-a: "Network vlan-10 not contains ip 192.0.2.99"
        node-b: "Network is empty"
  - schedule:
      apiVersion: v1
      kind: Pod
      metadata:
        name: web
        annotations: {cni.yunion.io/network: vlan-10, cni.yunion.io/ip: ""}
      spec: {containers: [{name: app, image: pause}]}
    expect:
      node: node-a
      refused:
        node-b: "Network is empty"
