version: 1
purpose: The nodes that pass come back as they were sent, because the scheduler goes on with them.
profile: core
features: []
cluster:
  nodes:
    - {name: node-a, labels: {example.com/rack: r1}}
    - {name: node-b}
    - {name: node-c, cpu: 1500m, memory: 3Gi, labels: {example.com/rack: r2}}
  manifests: [{file: manifests/hosts.yaml}]
steps:
  - call: {verb: filter, pod: {file: manifests/pod.yaml}}
    expect: {reply: verdict}
