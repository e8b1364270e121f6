version: 1
purpose: Every shortage is named, with the count of pods first.
profile: hardened
features: [predicate-choice]
extender:
  predicates: [resources]
cluster:
  nodes:
    - {name: node-a, cpu: 1, memory: 1Gi, pods: 1}
    - node-b
  manifests:
    - apiVersion: v1
      kind: Pod
      metadata: {name: resident}
      spec:
        nodeName: node-a
        containers: [{name: app, image: pause, resources: {requests: {cpu: 1, memory: 1Gi}}}]
steps:
  - filter:
      pod:
        apiVersion: v1
        kind: Pod
        metadata: {name: web}
        spec:
          containers: [{name: app, image: pause, resources: {requests: {memory: 1Mi, cpu: 1m}}}]
    expect:
      passed: [node-b]
      refused:
        node-a: {exactly: "Too many pods, Insufficient cpu, Insufficient memory"}
