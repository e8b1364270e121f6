version: 1
purpose: A pod holds what it asks for as a whole.
profile: hardened
cluster:
  nodes: [{name: a, cpu: 4}]
  manifests:
    - apiVersion: v1
      kind: Pod
      metadata: {name: first}
      spec:
        nodeName: a
        resources: {requests: {cpu: 3}}
        containers: [{name: app, image: pause}]
steps:
  - estimate: {available: {resourceRequest: {cpu: 1}}}
    expect: {count: 1}
