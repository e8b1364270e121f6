version: 1
purpose: Only the current ReplicaSet counts, during a rollout and after a rollback.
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
        strategy: {rollingUpdate: {maxSurge: 2, maxUnavailable: 0}}
steps:
  - expect:
      pods: [{ready: 2, unschedulable: 3}]
  - apply:
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web}
        spec:
          template:
            spec:
              containers: [{name: app, resources: {requests: {cpu: 3}}}]
  - expect:
      pods: [{ready: 2, unschedulable: 5}]
  - age: 6m
  - estimate: {unschedulable: 5m, workload: {name: web}}
    expect: {count: 2}
  - apply:
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web}
        spec:
          template:
            spec:
              containers: [{name: app, resources: {requests: {cpu: 1}}}]
  - expect:
      pods: [{ready: 2, unschedulable: 5}]
  - age: 6m
  - estimate: {unschedulable: 5m, workload: {name: web}}
    expect: {count: 3}
