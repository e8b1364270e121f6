version: 1
purpose: The fast form trusts that an owner exists, and the detailed form looks. The old annotation can name it.
profile: hardened
features: [drain]
cluster:
  nodes: [node-a, node-b]
  manifests:
    - apiVersion: v1
      kind: Pod
      metadata:
        name: old
        annotations:
          kubernetes.io/created-by: '{"reference": {"kind": "Job", "namespace": "default", "name": "gone"}}'
      spec:
        nodeName: node-a
        containers: [{name: app, image: pause}]
steps:
  - drain: {node: node-a}
    expect:
      move: [old]
  - drain: {node: node-a, detailed: true}
    expect:
      blocked:
        pod: old
        reason: ControllerNotFound
        message: ["job for default/old is not available: err: ", gone]
