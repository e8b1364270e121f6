version: 1
purpose: A call with 500 nodes is answered within the time-out.
profile: core
features: []
cluster:
  nodes: [node-a, node-b, node-c]
  manifests: [{file: manifests/hosts.yaml}]
steps:
  - call: {verb: filter, pod: {file: manifests/pod.yaml}, madeUpNodes: 497}
    expect: {reply: verdict}
