version: 1
purpose: A body that is not JSON is reported under the key Error, and the next call is served.
profile: core
features: []
cluster:
  nodes: [node-a, node-b, node-c]
  manifests: [{file: manifests/hosts.yaml}]
steps:
  - call: {verb: filter, body: '{"Pod": '}
    expect: {reply: error}
  - call: {verb: filter, pod: {file: manifests/pod.yaml}}
    expect: {reply: verdict}
