version: 1
purpose: An overcommitted resource stands only in the way of a pod that requests it.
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
        containers: [{name: app, image: pause, resources: {requests: {cpu: 2}}}]
steps:
  - filter:
      pod:
        apiVersion: v1
        kind: Pod
        metadata: {name: web}
        spec:
          containers: [{name: app, image: pause, resources: {requests: {memory: 1Gi}}}]
    expect:
      passed: [node-a]
  - filter:
      pod:
        apiVersion: v1
        kind: Pod
        metadata: {name: web}
        spec:
          containers: [{name: app, image: pause, resources: {requests: {cpu: 1m}}}]
    expect:
      passed: []
      refused:
        node-a: {exactly: Insufficient cpu}
