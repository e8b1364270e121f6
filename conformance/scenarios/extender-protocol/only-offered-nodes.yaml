version: 1
purpose: A reply speaks of no node that the scheduler has already ruled out.
profile: core
features: []
cluster:
  nodes: [node-a, node-b, node-c]
  manifests: [{file: manifests/hosts.yaml}]
steps:
  - call: {verb: filter, pod: {file: manifests/pod.yaml}, nodes: [node-c]}
    expect: {reply: verdict}
  - call: {verb: filter, pod: {file: manifests/pod.yaml}, nodes: [node-b]}
    expect: {reply: verdict}
