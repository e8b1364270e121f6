version: 1
purpose: Quotas on the number of pods and on limits count too.
profile: hardened
cluster:
  nodes: [{name: a, cpu: 4}, {name: b, cpu: 2500m}]
  manifests:
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {name: web}
      spec:
        replicas: 0
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec:
            containers: [{name: app, image: pause, resources: {requests: {cpu: 1}, limits: {cpu: 2}}}]
    - apiVersion: v1
      kind: ResourceQuota
      metadata: {name: quota}
      spec:
        hard: {pods: 5}
steps:
  - expect:
      objects:
        - {apiVersion: v1, kind: ResourceQuota, metadata: {name: quota}, status: {used: {pods: "0"}}}
  - estimate: {available: {resourceRequest: {cpu: 1}, namespace: default}}
    expect: {count: 5}
  - apply:
      - apiVersion: v1
        kind: ResourceQuota
        metadata: {name: limits}
        spec:
          hard: {limits.cpu: 4}
  - expect:
      objects:
        - {apiVersion: v1, kind: ResourceQuota, metadata: {name: limits}, status: {used: {limits.cpu: "0"}}}
  - estimate: {available: {resourceRequest: {cpu: 1}, namespace: default}, workload: {name: web}}
    expect: {count: 2}
