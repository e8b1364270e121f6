version: 1
purpose: A pod may take the last millicore of a node, and not one more.
profile: hardened
features: [predicate-choice]
extender:
  predicates: [resources]
cluster:
  nodes:
    - {name: node-a, cpu: 2}
  manifests:
    - apiVersion: v1
      kind: Pod
      metadata: {name: resident}
      spec:
        nodeName: node-a
        containers: [{name: app, image: pause, resources: {requests: {cpu: 1500m}}}]
steps:
  - filter:
      pod:
        apiVersion: v1
        kind: Pod
        metadata: {name: web}
        spec:
          containers: [{name: app, image: pause, resources: {requests: {cpu: 500m}}}]
    expect:
      passed: [node-a]
  - filter:
      pod:
        apiVersion: v1
        kind: Pod
        metadata: {name: web}
        spec:
          containers: [{name: app, image: pause, resources: {requests: {cpu: 501m}}}]
    expect:
      passed: []
      refused:
        node-a: {exactly: Insufficient cpu}
      unresolvable: []
