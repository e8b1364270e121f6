version: 1
purpose: A host that is not running takes no pod, even one that asks for nothing.
profile: core
features: []
cluster:
  nodes: [node-a, node-b]
  manifests:
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-a}
      spec: {status: stopped}
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-b}
      spec: {}
steps:
  - schedule:
      apiVersion: v1
      kind: Pod
      metadata: {name: web}
      spec: {containers: [{name: app, image: pause}]}
    expect:
      node: node-b
      refused:
        node-a: "Host status is stopped"
