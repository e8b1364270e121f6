version: 1
purpose: An owner of another API group is not looked for among the built-in objects of its kind.
profile: hardened
features: [drain]
cluster:
  nodes: [node-a, node-b]
  manifests:
    - apiVersion: v1
      kind: Pod
      metadata:
        name: db-0
        ownerReferences: [{apiVersion: apps.example.com/v1, kind: StatefulSet, name: db, uid: db, controller: true}]
      spec:
        nodeName: node-a
        containers: [{name: app, image: pause}]
steps:
  - drain: {node: node-a, detailed: true}
    expect:
      move: [db-0]
