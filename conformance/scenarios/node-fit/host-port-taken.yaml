version: 1
purpose: Two pods cannot have one host port, though they can have one container port.
profile: hardened
features: [predicate-choice]
extender:
  predicates: [host-ports]
cluster:
  nodes: [node-a, node-b]
  manifests:
    - apiVersion: v1
      kind: Pod
      metadata: {name: first}
      spec:
        nodeName: node-a
        containers: [{name: app, image: pause, ports: [{containerPort: 80, hostPort: 8080}]}]
    - apiVersion: v1
      kind: Pod
      metadata: {name: second}
      spec:
        nodeName: node-b
        containers: [{name: app, image: pause, ports: [{containerPort: 80}]}]
steps:
  - filter:
      pod:
        apiVersion: v1
        kind: Pod
        metadata: {name: web}
        spec:
          containers: [{name: app, image: pause, ports: [{containerPort: 80, hostPort: 8080}]}]
    expect:
      passed: [node-b]
      refused:
        node-a: {exactly: node(s) didn't have free ports for the requested pod ports}
      unresolvable: []
  - filter:
      pod:
        apiVersion: v1
        kind: Pod
        metadata: {name: web}
        spec:
          containers: [{name: app, image: pause, ports: [{containerPort: 80}]}]
    expect:
      passed: [node-a, node-b]
