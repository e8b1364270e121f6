version: 1
purpose: A bind that cannot be made is reported under the key Error.
profile: hardened
features: [bind]
cluster:
  nodes: [node-a, node-b, node-c]
  manifests: [{file: manifests/hosts.yaml}]
steps:
  - call: {verb: bind, body: '{"PodName": "gone", "PodNamespace": "default", "PodUID": "0", "Node": "node-a"}'}
    expect: {reply: error}
