version: 1
purpose: A pod that requests nothing still needs a slot.
profile: hardened
features: [predicate-choice]
extender:
  predicates: [resources]
cluster:
  nodes:
    - {name: node-a, pods: 1}
    - {name: node-b, pods: 2}
  manifests:
    - apiVersion: v1
      kind: Pod
      metadata: {name: first}
      spec:
        nodeName: node-a
        containers: [{name: app, image: pause}]
    - apiVersion: v1
      kind: Pod
      metadata: {name: second}
      spec:
        nodeName: node-b
        containers: [{name: app, image: pause}]
steps:
  - filter:
      pod:
        apiVersion: v1
        kind: Pod
        metadata: {name: web}
        spec:
          containers: [{name: app, image: pause}]
    expect:
      passed: [node-b]
      refused:
        node-a: {exactly: Too many pods}
