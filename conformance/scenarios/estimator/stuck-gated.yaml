version: 1
purpose: Pods that wait at a scheduling gate are not stuck.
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
            schedulingGates: [{name: example.com/hold}]
steps:
  - age: 6m
  - estimate: {unschedulable: 5m, workload: {name: web}}
    expect: {count: 0}
