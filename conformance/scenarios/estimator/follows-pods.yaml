version: 1
purpose: A pod takes room when it comes to a node, and gives it back when it goes.
profile: core
cluster:
  nodes: [{name: a, cpu: 4}]
steps:
  - estimate: {available: {resourceRequest: {cpu: 1}}}
    expect: {count: 4}
  - apply:
      - apiVersion: v1
        kind: Pod
        metadata: {name: first}
        spec:
          nodeName: a
          containers: [{name: app, image: pause, resources: {requests: {cpu: 1500m}}}]
  - estimate: {available: {resourceRequest: {cpu: 1}}}
    expect: {count: 2}
  - delete: [{apiVersion: v1, kind: Pod, metadata: {name: first}}]
  - estimate: {available: {resourceRequest: {cpu: 1}}}
    expect: {count: 4}
