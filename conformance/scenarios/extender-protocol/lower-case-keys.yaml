version: 1
purpose: Keys are read without regard to case, as Go reads them and as old schedulers wrote them.
profile: core
features: []
cluster:
  nodes: [node-a, node-b, node-c]
  manifests: [{file: manifests/hosts.yaml}]
steps:
  - call: {verb: filter, pod: {file: manifests/pod.yaml}, keys: lower-case}
    expect: {reply: verdict}
