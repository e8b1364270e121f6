version: 1
purpose: A workload that is missing, not named or of another kind is an error, and never 0.
profile: core
cluster:
  nodes: [{name: a, cpu: 2}]
  manifests:
    - apiVersion: apps/v1
      kind: StatefulSet
      metadata: {name: web}
      spec:
        replicas: 0
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec:
            containers: [{name: app, image: pause, resources: {requests: {cpu: 1}}}]
steps:
  - estimate: {unschedulable: 5m, workload: {name: missing}}
    expect: {error: missing}
  - estimate: {unschedulable: 5m, workload: {kind: StatefulSet, name: web}}
    expect: {error: StatefulSet}
  - estimate: {unschedulable: 5m}
    expect: {error: resource}
