version: 1
purpose: A pod that may go once it has completed is waited for.
profile: hardened
features: [drain]
cluster:
  nodes: [node-a, node-b]
  manifests:
    - apiVersion: v1
      kind: Pod
      metadata: {name: batch, annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict: "on-completion"}}
      spec:
        nodeName: node-a
        containers: [{name: app, image: pause}]
steps:
  - drain: {node: node-a}
    expect:
      move: []
      waitFor: [batch]
