version: 1
purpose: An IPv4 block offers neither its network address nor its broadcast address.
profile: hardened
features: []
cluster:
  nodes: [node-a]
  manifests:
    - apiVersion: schedcore.dev/v1alpha1
      kind: Network
      metadata: {name: block}
      spec: {cidr: 192.0.2.8/30}
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-a}
      spec: {networks: [block]}
steps:
  - filter:
      pod:
        apiVersion: v1
        kind: Pod
        metadata:
          name: web
          annotations: {cni.yunion.io/ip: 192.0.2.8}
        spec: {containers: [{name: app, image: pause}]}
    expect:
      passed: []
      refused:
        node-a: "Network block not contains ip 192.0.2.8"
  - filter:
      pod:
        apiVersion: v1
        kind: Pod
        metadata:
          name: web
          annotations: {cni.yunion.io/ip: 192.0.2.9}
        spec: {containers: [{name: app, image: pause}]}
    expect:
      passed: [node-a]
  - filter:
      pod:
        apiVersion: v1
        kind: Pod
        metadata:
          name: web
          annotations: {cni.yunion.io/ip: 192.0.2.10}
        spec: {containers: [{name: app, image: pause}]}
    expect:
      passed: [node-a]
  - filter:
      pod:
        apiVersion: v1
        kind: Pod
        metadata:
          name: web
          annotations: {cni.yunion.io/ip: 192.0.2.11}
        spec: {containers: [{name: app, image: pause}]}
    expect:
      passed: []
      refused:
        node-a: "Network block not contains ip 192.0.2.11"
