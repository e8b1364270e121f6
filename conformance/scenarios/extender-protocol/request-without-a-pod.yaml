version: 1
purpose: A request that has no pod is reported under the key Error, and the next call is served.
profile: hardened
features: []
cluster:
  nodes: [node-a, node-b, node-c]
  manifests: [{file: manifests/hosts.yaml}]
steps:
  - call: {verb: filter, body: '{"Pod": null, "Nodes": {"items": [{"metadata": {"name": "node-a"}}]}}'}
    expect: {reply: error}
  - call: {verb: filter, pod: {file: manifests/pod.yaml}}
    expect: {reply: verdict}
