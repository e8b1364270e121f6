version: 1
purpose: A pod that should have gone long ago is left out.
profile: hardened
features: [drain]
cluster:
  nodes: [node-a, node-b]
  manifests:
    - apiVersion: v1
      kind: Pod
      metadata: {name: stuck, finalizers: [example.com/hold]}
      spec:
        nodeName: node-a
        terminationGracePeriodSeconds: 600
        containers: [{name: app, image: pause}]
steps:
  - delete:
      - apiVersion: v1
        kind: Pod
        metadata: {name: stuck}
  - drain: {node: node-a}
    expect:
      blocked:
        pod: stuck
        reason: NotReplicated
        message: stuck
  - drain: {node: node-a, after: 1h}
    expect:
      move: []
