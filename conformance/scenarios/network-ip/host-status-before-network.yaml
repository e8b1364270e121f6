version: 1
purpose: A host's state is checked before its networks.
profile: core
features: []
cluster:
  nodes: [node-a]
  manifests:
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-a}
      spec: {enabled: false}
steps:
  - schedule:
      apiVersion: v1
      kind: Pod
      metadata:
        name: web
        annotations: {cni.yunion.io/network: vlan-10}
      spec: {containers: [{name: app, image: pause}]}
    expect:
      pending: true
      refused:
        node-a: "Host is disabled"
