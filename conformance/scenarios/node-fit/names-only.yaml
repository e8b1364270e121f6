version: 1
purpose: Offered only names, the extender judges the nodes that it knows, and refuses one that it does not.
profile: hardened
features: [predicate-choice, node-names]
extender:
  predicates: [resources]
cluster:
  nodes:
    - {name: node-a, cpu: 1}
    - {name: node-b, cpu: 2}
steps:
  - filter:
      form: names
      nodes: [node-a, node-b, node-c]
      pod:
        apiVersion: v1
        kind: Pod
        metadata: {name: web}
        spec:
          containers: [{name: app, image: pause, resources: {requests: {cpu: 2}}}]
    expect:
      passed: [node-b]
      refused:
        node-a: {exactly: Insufficient cpu}
        node-c: node not found
