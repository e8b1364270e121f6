version: 1
purpose: Offered only names, an extender answers with a verdict too.
profile: hardened
features: [node-names]
cluster:
  nodes: [node-a, node-b, node-c]
  manifests: [{file: manifests/hosts.yaml}]
steps:
  - call: {verb: filter, pod: {file: manifests/pod.yaml}, form: names}
    expect: {reply: verdict}
  - call: {verb: filter, pod: {file: manifests/pod.yaml}, form: names, nodes: [node-c]}
    expect: {reply: verdict}
