version: 1
purpose: Scores are whole numbers from 0 to 10, for offered nodes only.
profile: hardened
features: [prioritize]
cluster:
  nodes: [node-a, node-b, node-c]
  manifests: [{file: manifests/hosts.yaml}]
steps:
  - call: {verb: prioritize, pod: {file: manifests/pod.yaml}}
    expect: {reply: verdict}
  - call: {verb: prioritize, pod: {file: manifests/pod.yaml}, nodes: [node-c]}
    expect: {reply: verdict}
  - call: {verb: prioritize, pod: {file: manifests/pod.yaml}, atOnce: 7}
    expect: {reply: verdict}
