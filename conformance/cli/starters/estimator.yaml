# `conformance schema` prints every key that can be used here.
version: 1
purpose: A pod that comes to a node takes room from the replicas that are asked about.
profile: core  # Or hardened, if the original systems would not pass.
cluster:
  nodes: [{name: node-a, cpu: 4}]
steps:
  - estimate: {available: {resourceRequest: {cpu: 1}}}
    expect: {count: 4}
  - apply:
      - apiVersion: v1
        kind: Pod
        metadata: {name: first}
        spec:
          nodeName: node-a
          containers: [{name: app, image: pause, resources: {requests: {cpu: 3}}}]
  - estimate: {available: {resourceRequest: {cpu: 1}}}
    expect: {count: 1}
