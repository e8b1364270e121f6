version: 1
purpose: A stuck pod that has the Deployment's labels but is not its own is not counted.
profile: core
cluster:
  nodes: [{name: a, cpu: 2}]
  manifests:
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {name: web}
      spec:
        replicas: 3
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec:
            containers: [{name: app, image: pause, resources: {requests: {cpu: 1}}}]
    - apiVersion: v1
      kind: Pod
      metadata: {name: stranger, labels: {app: web}}
      spec:
        containers: [{name: app, image: pause, resources: {requests: {cpu: 9}}}]
steps:
  - expect:
      pods: [{ready: 2, unschedulable: 2}]
  - age: 6m
  - estimate: {unschedulable: 5m, workload: {name: web}}
    expect: {count: 1}
