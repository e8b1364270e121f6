version: 1
purpose: Replicas count as stuck once they have been unschedulable for longer than the threshold.
profile: core
cluster:
  nodes: [{name: a, cpu: 2}]
  manifests:
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {name: web}
      spec:
        replicas: 5
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec:
            containers: [{name: app, image: pause, resources: {requests: {cpu: 1}}}]
steps:
  - expect:
      pods: [{ready: 2, unschedulable: 3}]
  - estimate: {unschedulable: 5m, workload: {name: web}}
    expect: {count: 0}
  - age: 6m
  - estimate: {unschedulable: 5m, workload: {name: web}}
    expect: {count: 3}
  - estimate: {unschedulable: 1h, workload: {name: web}}
    expect: {count: 0}
