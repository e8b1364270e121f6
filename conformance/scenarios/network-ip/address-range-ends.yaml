version: 1
purpose: Both ends of a range belong to it, and their neighbours do not.
profile: core
features: []
cluster:
  nodes: [node-a]
  manifests:
    - apiVersion: schedcore.dev/v1alpha1
      kind: Network
      metadata: {name: vlan-10}
      spec: {id: net-10, startIP: 192.0.2.10, endIP: 192.0.2.20}
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-a}
      spec: {networks: [vlan-10]}
steps:
  - schedule:
      apiVersion: v1
      kind: Pod
      metadata:
        name: below
        annotations: {cni.yunion.io/ip: 192.0.2.9}
      spec: {containers: [{name: app, image: pause}]}
    expect:
      pending: true
      refused:
        node-a: "Network vlan-10 not contains ip 192.0.2.9"
  - schedule:
      apiVersion: v1
      kind: Pod
      metadata:
        name: first
        annotations: {cni.yunion.io/ip: 192.0.2.10}
      spec: {containers: [{name: app, image: pause}]}
    expect:
      node: node-a
  - schedule:
      apiVersion: v1
      kind: Pod
      metadata:
        name: last
        annotations: {cni.yunion.io/ip: 192.0.2.20}
      spec: {containers: [{name: app, image: pause}]}
    expect:
      node: node-a
  - schedule:
      apiVersion: v1
      kind: Pod
      metadata:
        name: above
        annotations: {cni.yunion.io/ip: 192.0.2.21}
      spec: {containers: [{name: app, image: pause}]}
    expect:
      pending: true
      refused:
        node-a: "Network vlan-10 not contains ip 192.0.2.21"
