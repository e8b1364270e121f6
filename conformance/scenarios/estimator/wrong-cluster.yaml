version: 1
purpose: Every method refuses a request that is meant for another cluster.
profile: core
cluster:
  nodes: [{name: a, cpu: 4}]
  manifests:
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {name: web}
      spec:
        replicas: 1
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec:
            containers: [{name: app, image: pause, resources: {requests: {cpu: 1}}}]
steps:
  - estimate: {cluster: elsewhere, available: {}}
    expect: {error: elsewhere}
  - estimate: {cluster: elsewhere, sets: {components: [{replicas: 1}]}}
    expect: {error: elsewhere}
  - estimate: {cluster: elsewhere, unschedulable: 5m, workload: {name: web}}
    expect: {error: elsewhere}
