version: 1
purpose: A sidecar holds its request beside the containers.
profile: hardened
cluster:
  nodes: [{name: a, cpu: 4}]
  manifests:
    - apiVersion: v1
      kind: Pod
      metadata: {name: first}
      spec:
        nodeName: a
        initContainers: [{name: proxy, image: pause, restartPolicy: Always, resources: {requests: {cpu: 2}}}]
        containers: [{name: app, image: pause, resources: {requests: {cpu: 1}}}]
steps:
  - estimate: {available: {resourceRequest: {cpu: 1}}}
    expect: {count: 1}
