version: 1
purpose: A paused Deployment with a new template has no current ReplicaSet, and so no stuck replicas.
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
  - apply:
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web}
        spec:
          paused: true
          template:
            spec:
              containers: [{name: app, resources: {requests: {cpu: 3}}}]
  - estimate: {unschedulable: 5m, workload: {name: web}}
    expect: {count: 0}
