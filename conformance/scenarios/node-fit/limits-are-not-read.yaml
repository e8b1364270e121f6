version: 1
purpose: Only requests count.
profile: hardened
features: [predicate-choice]
extender:
  predicates: [resources]
cluster:
  nodes:
    - {name: node-a, cpu: 1}
    - {name: node-b, cpu: 2}
steps:
  - filter:
      pod:
        apiVersion: v1
        kind: Pod
        metadata: {name: web}
        spec:
          containers: [{name: app, image: pause, resources: {requests: {cpu: 2}, limits: {cpu: 64}}}]
    expect:
      passed: [node-b]
      refused:
        node-a: {exactly: Insufficient cpu}
      unresolvable: [node-a]
