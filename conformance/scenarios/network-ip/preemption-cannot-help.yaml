version: 1
purpose: Only a shortage of addresses is reported as something that preemption might cure.
profile: hardened
features: []
cluster:
  nodes: [node-a, node-b, node-c, node-d, node-e]
  manifests:
    - apiVersion: schedcore.dev/v1alpha1
      kind: Network
      metadata: {name: full}
      spec: {id: net-full, startIP: 203.0.113.1, endIP: 203.0.113.2, reservedIPs: [203.0.113.1, 203.0.113.2]}
    - apiVersion: schedcore.dev/v1alpha1
      kind: Network
      metadata: {name: vlan-10}
      spec: {id: net-10, startIP: 192.0.2.10, endIP: 192.0.2.20}
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-a}
      spec: {networks: [full]}
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-b}
      spec: {networks: [vlan-10]}
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-c}
      spec: {}
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-d}
      spec: {enabled: false, networks: [full]}
steps:
  - filter:
      pod:
        apiVersion: v1
        kind: Pod
        metadata:
          name: web
          annotations: {cni.yunion.io/network: full}
        spec: {containers: [{name: app, image: pause}]}
    expect:
      passed: []
      refused:
        node-a: {exactly: "Network full no free IPs"}
        node-b: "or id not match full"
        node-c: "Network is empty"
        node-d: "Host is disabled"
        node-e: "Not found candidate host node-e"
      unresolvable: [node-b, node-c, node-d, node-e]
