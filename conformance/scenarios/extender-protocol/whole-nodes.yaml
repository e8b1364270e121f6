version: 1
purpose: Offered Node objects, an extender answers with Node objects.
profile: core
features: []
cluster:
  nodes: [node-a, node-b, node-c]
  manifests: [{file: manifests/hosts.yaml}]
steps:
  - call: {verb: filter, pod: {file: manifests/pod.yaml}}
    expect: {reply: verdict}
