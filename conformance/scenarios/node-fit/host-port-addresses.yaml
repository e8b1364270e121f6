version: 1
purpose: One port can be held on two addresses, unless one of them is 0.0.0.0.
profile: hardened
features: [predicate-choice]
extender:
  predicates: [host-ports]
cluster:
  nodes: [node-a, node-b, node-c]
  manifests:
    - apiVersion: v1
      kind: Pod
      metadata: {name: same}
      spec:
        nodeName: node-a
        containers: [{name: app, image: pause, ports: [{containerPort: 80, hostPort: 80, hostIP: 192.0.2.1}]}]
    - apiVersion: v1
      kind: Pod
      metadata: {name: other}
      spec:
        nodeName: node-b
        containers: [{name: app, image: pause, ports: [{containerPort: 80, hostPort: 80, hostIP: 192.0.2.2}]}]
    - apiVersion: v1
      kind: Pod
      metadata: {name: any}
      spec:
        nodeName: node-c
        containers: [{name: app, image: pause, ports: [{containerPort: 80, hostPort: 80}]}]
steps:
  - filter:
      pod:
        apiVersion: v1
        kind: Pod
        metadata: {name: web}
        spec:
          containers: [{name: app, image: pause, ports: [{containerPort: 80, hostPort: 80, hostIP: 192.0.2.1}]}]
    expect:
      passed: [node-b]
      refused:
        node-a: free ports for the requested pod ports
        node-c: free ports for the requested pod ports
