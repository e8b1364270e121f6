version: 1
purpose: A sidecar's host port is held, and that of an init container that ends is not.
profile: hardened
features: [predicate-choice]
extender:
  predicates: [host-ports]
cluster:
  nodes: [node-a, node-b]
  manifests:
    - apiVersion: v1
      kind: Pod
      metadata: {name: sidecar}
      spec:
        nodeName: node-a
        initContainers: [{name: proxy, image: pause, ports: [{containerPort: 80, hostPort: 80}], restartPolicy: Always}]
        containers: [{name: app, image: pause}]
    - apiVersion: v1
      kind: Pod
      metadata: {name: setup}
      spec:
        nodeName: node-b
        initContainers: [{name: setup, image: pause, ports: [{containerPort: 80, hostPort: 80}]}]
        containers: [{name: app, image: pause}]
steps:
  - filter:
      pod:
        apiVersion: v1
        kind: Pod
        metadata: {name: web}
        spec:
          containers: [{name: app, image: pause, ports: [{containerPort: 80, hostPort: 80}]}]
    expect:
      passed: [node-b]
      refused:
        node-a: free ports for the requested pod ports
