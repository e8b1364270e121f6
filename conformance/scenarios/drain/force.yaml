version: 1
purpose: A pod that nothing would replace blocks, unless the drain is forced. Force does not give up local data.
profile: hardened
features: [drain]
cluster:
  nodes: [node-a, node-b]
  manifests:
    - apiVersion: v1
      kind: Pod
      metadata: {name: bare}
      spec:
        nodeName: node-a
        containers: [{name: app, image: pause}]
steps:
  - drain: {node: node-a}
    expect:
      blocked:
        pod: bare
        reason: NotReplicated
        message: {exactly: "default/bare is not replicated"}
  - drain: {node: node-a, force: true}
    expect:
      move: [bare]
  - apply:
      - apiVersion: v1
        kind: Pod
        metadata: {name: scratch}
        spec:
          nodeName: node-a
          volumes: [{name: tmp, emptyDir: {}}]
          containers: [{name: app, image: pause}]
  - drain: {node: node-a, force: true}
    expect:
      blocked:
        pod: scratch
        reason: LocalStorageRequested
        message: scratch
