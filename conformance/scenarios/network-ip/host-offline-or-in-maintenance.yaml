version: 1
purpose: A host that is offline or in maintenance takes no pod.
profile: hardened
features: []
cluster:
  nodes: [node-a, node-b, node-c]
  manifests:
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-a}
      spec: {online: false}
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-b}
      spec: {maintenance: true}
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-c}
      spec: {}
steps:
  - schedule:
      apiVersion: v1
      kind: Pod
      metadata: {name: web}
      spec: {containers: [{name: app, image: pause}]}
    expect:
      node: node-c
      refused:
        node-a: {exactly: "Host is offline"}
        node-b: {exactly: "Host is in maintenance"}
