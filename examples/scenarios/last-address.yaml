version: 1
purpose: The last address of a network goes to the first pod, and the second one waits.
profile: hardened
features: [bind]
cluster:
  nodes: [node-a, node-b]
  manifests:
    - apiVersion: schedcore.dev/v1alpha1
      kind: Network
      metadata: {name: office}
      spec: {startIP: 192.0.2.10, endIP: 192.0.2.11, reservedIPs: [192.0.2.10]}
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-a}
      spec: {networks: [office]}
steps:
  - schedule: &pod
      apiVersion: v1
      kind: Pod
      metadata:
        name: first
        annotations: &wish {cni.yunion.io/network: office}
      spec: {containers: [{name: app, image: pause}]}
    expect:
      node: node-a
      address: 192.0.2.11
      refused: {node-b: Not found candidate host}
  - schedule:
      <<: *pod
      metadata: {name: second, annotations: *wish}
    expect:
      pending: true
      refused: {node-a: Network office no free IPs}
