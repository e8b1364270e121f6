version: 1
purpose: A GPU is counted like any resource, and a node that lists none has none.
profile: hardened
features: [predicate-choice]
extender:
  predicates: [resources]
cluster:
  nodes: [node-a, node-b, node-c]
  manifests:
    - apiVersion: v1
      kind: Node
      metadata: {name: node-a}
      status:
        allocatable: {nvidia.com/gpu: "1"}
    - apiVersion: v1
      kind: Node
      metadata: {name: node-b}
      status:
        allocatable: {nvidia.com/gpu: "2"}
    - apiVersion: v1
      kind: Pod
      metadata: {name: first}
      spec:
        nodeName: node-a
        containers: [{name: app, image: pause, resources: {requests: {nvidia.com/gpu: 1}, limits: {nvidia.com/gpu: 1}}}]
    - apiVersion: v1
      kind: Pod
      metadata: {name: second}
      spec:
        nodeName: node-b
        containers: [{name: app, image: pause, resources: {requests: {nvidia.com/gpu: 1}, limits: {nvidia.com/gpu: 1}}}]
steps:
  - filter:
      pod:
        apiVersion: v1
        kind: Pod
        metadata: {name: web}
        spec:
          containers: [{name: app, image: pause, resources: {requests: {nvidia.com/gpu: 1}, limits: {nvidia.com/gpu: 1}}}]
    expect:
      passed: [node-b]
      refused:
        node-a: Insufficient nvidia.com/gpu
        node-c: Insufficient nvidia.com/gpu
      unresolvable: [node-c]
