version: 1
purpose: Each of 32 calls at once gets its own answer within the time-out.
profile: core
features: []
cluster:
  nodes: [node-a, node-b, node-c]
  manifests: [{file: manifests/hosts.yaml}]
steps:
  - call: {verb: filter, pod: {file: manifests/pod.yaml}, madeUpNodes: 2, atOnce: 32}
    expect: {reply: verdict}
