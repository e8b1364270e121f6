version: 1
purpose: Scores are also given for nodes that are offered by name.
profile: hardened
features: [prioritize, node-names]
cluster:
  nodes: [node-a, node-b, node-c]
  manifests: [{file: manifests/hosts.yaml}]
steps:
  - call: {verb: prioritize, pod: {file: manifests/pod.yaml}, form: names}
    expect: {reply: verdict}
