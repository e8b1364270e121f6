version: 1
purpose: A pod that has finished gives its room back.
profile: hardened
features: [predicate-choice]
extender:
  predicates: [resources]
cluster:
  nodes:
    - {name: node-a, cpu: 1}
  manifests:
    - apiVersion: v1
      kind: Pod
      metadata: {name: resident}
      spec:
        nodeName: node-a
        containers: [{name: app, image: pause, resources: {requests: {cpu: 1}}}]
steps:
  - filter:
      pod:
        apiVersion: v1
        kind: Pod
        metadata: {name: web}
        spec:
          containers: [{name: app, image: pause, resources: {requests: {cpu: 1}}}]
    expect:
      passed: []
      refused:
        node-a: {exactly: Insufficient cpu}
  - apply:
      - apiVersion: v1
        kind: Pod
        metadata: {name: resident}
        status: {phase: Succeeded}
  - filter:
      pod:
        apiVersion: v1
        kind: Pod
        metadata: {name: web}
        spec:
          containers: [{name: app, image: pause, resources: {requests: {cpu: 1}}}]
    expect:
      passed: [node-a]
