version: 1
purpose: A pod's own request replaces that of its containers, and its overhead comes on top.
profile: hardened
features: [predicate-choice]
extender:
  predicates: [resources]
cluster:
  nodes:
    - {name: node-a, cpu: 2}
    - {name: node-b, cpu: 2250m}
steps:
  - filter:
      pod:
        apiVersion: v1
        kind: Pod
        metadata: {name: web}
        spec:
          resources: {requests: {cpu: 2}}
          overhead: {cpu: 250m}
          containers: [{name: app, image: pause, resources: {requests: {cpu: 1}}}]
    expect:
      passed: [node-b]
      refused:
        node-a: {exactly: Insufficient cpu}
