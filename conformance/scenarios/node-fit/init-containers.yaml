version: 1
purpose: A pod needs the sum of its containers or its largest init container, whichever is more.
profile: hardened
features: [predicate-choice]
extender:
  predicates: [resources]
cluster:
  nodes:
    - {name: node-a, cpu: 2900m}
    - {name: node-b, cpu: 3}
steps:
  - filter:
      pod:
        apiVersion: v1
        kind: Pod
        metadata: {name: web}
        spec:
          initContainers:
            - {name: first, image: pause, resources: {requests: {cpu: 3}}}
            - {name: second, image: pause, resources: {requests: {cpu: 2}}}
          containers: [{name: app, image: pause, resources: {requests: {cpu: 2}}}]
    expect:
      passed: [node-b]
      refused:
        node-a: {exactly: Insufficient cpu}
