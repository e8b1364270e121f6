version: 1
purpose: A pod whose old owner annotation cannot be read blocks, and is named.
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
          kubernetes.io/created-by: '{'
      spec:
        nodeName: node-a
        containers: [{name: app, image: pause}]
steps:
  - drain: {node: node-a}
    expect:
      blocked:
        pod: old
        reason: UnexpectedError
        message: ["failed to obtain refkind: ", default/old]
