version: 1
purpose: A pod whose volumes are not claims runs on a host with no storage left.
profile: core
features: []
cluster:
  nodes: [node-a]
  manifests:
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-a}
      spec: {storages: [{name: ssd, type: local, capacity: 10Gi, used: 10Gi}]}
steps:
  - schedule:
      apiVersion: v1
      kind: Pod
      metadata: {name: web}
      spec:
        containers: [{name: app, image: pause}]
        volumes: [{name: scratch, emptyDir: {sizeLimit: 1Gi}}]
    expect:
      node: node-a
