version: 1
purpose: The pod of an unknown controller counts as not replicated, unless the rule is switched off.
profile: hardened
features: [drain]
cluster:
  nodes: [node-a, node-b]
  manifests:
    - apiVersion: v1
      kind: Pod
      metadata:
        name: member
        ownerReferences: [{apiVersion: example.com/v1, kind: Herd, name: herd, uid: herd, controller: true}]
      spec:
        nodeName: node-a
        containers: [{name: app, image: pause}]
steps:
  - drain: {node: node-a}
    expect:
      blocked:
        pod: member
        reason: NotReplicated
        message: default/member
  - drain: {node: node-a, skipNodesWithCustomControllerPods: false}
    expect:
      move: [member]
