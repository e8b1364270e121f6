version: 1
purpose: Replicas that have found a node are no longer stuck.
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
  - age: 6m
  - estimate: {unschedulable: 5m, workload: {name: web}}
    expect: {count: 3}
  - apply:
      - apiVersion: v1
        kind: Node
        metadata: {name: b}
        status:
          capacity: &size {cpu: 2, memory: 8Gi, pods: 110}
          allocatable: *size
  - expect:
      pods: [{ready: 4, unschedulable: 1}]
  - estimate: {unschedulable: 5m, workload: {name: web}}
    expect: {count: 1}
