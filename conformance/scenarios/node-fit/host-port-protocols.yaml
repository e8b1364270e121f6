version: 1
purpose: TCP and UDP can share a port number, and no protocol means TCP.
profile: hardened
features: [predicate-choice]
extender:
  predicates: [host-ports]
cluster:
  nodes: [node-a, node-b]
  manifests:
    - apiVersion: v1
      kind: Pod
      metadata: {name: tcp}
      spec:
        nodeName: node-a
        containers: [{name: app, image: pause, ports: [{containerPort: 80, hostPort: 53, protocol: TCP}]}]
    - apiVersion: v1
      kind: Pod
      metadata: {name: udp}
      spec:
        nodeName: node-b
        containers: [{name: app, image: pause, ports: [{containerPort: 80, hostPort: 53, protocol: UDP}]}]
steps:
  - filter:
      pod:
        apiVersion: v1
        kind: Pod
        metadata: {name: web}
        spec:
          containers: [{name: app, image: pause, ports: [{containerPort: 80, hostPort: 53}]}]
    expect:
      passed: [node-b]
      refused:
        node-a: free ports for the requested pod ports
