version: 1
purpose: A disabled host takes no pod, and its status is reported before that.
profile: core
features: []
cluster:
  nodes: [node-a, node-b, node-c]
  manifests:
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-a}
      spec: {enabled: false}
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-b}
      spec: {enabled: false, status: unknown}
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
        node-a: "Host is disabled"
        node-b: "Host status is unknown"
