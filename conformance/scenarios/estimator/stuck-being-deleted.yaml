version: 1
purpose: A stuck pod that is already being deleted is not counted.
profile: hardened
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
          metadata: {labels: {app: web}, finalizers: [example.com/hold]}
          spec:
            containers: [{name: app, image: pause, resources: {requests: {cpu: 1}}}]
steps:
  - expect:
      pods: [{ready: 2, unschedulable: 3}]
  - age: 6m
  - apply:
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web}
        spec: {replicas: 3}
  - expect:
      pods: [{ready: 2, unschedulable: 1}]
  - estimate: {unschedulable: 5m, workload: {name: web}}
    expect: {count: 1}
