version: 1
purpose: DaemonSet pods can be taken off both sides of the fraction. If that leaves nothing, it is an error.
profile: hardened
features: [drain]
cluster:
  nodes: [node-a, node-b]
  manifests:
    - apiVersion: v1
      kind: Pod
      metadata: {name: agent, annotations: {cluster-autoscaler.kubernetes.io/daemonset-pod: "true"}}
      spec:
        nodeName: node-a
        containers: [{name: app, image: pause, resources: {requests: {cpu: 2}}}]
    - apiVersion: apps/v1
      kind: StatefulSet
      metadata: {name: db}
      spec:
        replicas: 1
        selector: {matchLabels: {app: db}}
        template:
          metadata:
            labels: {app: db}
          spec:
            nodeName: node-a
            containers: [{name: app, image: pause, resources: {requests: {cpu: 1}}}]
steps:
  - drain: {node: node-a}
    expect:
      move: [db-0]
      utilization: {value: 0.75}
  - drain: {node: node-a, ignoreDaemonsetsUtilization: true}
    expect:
      move: [db-0]
      utilization: {value: 0.5}
  - apply:
      - apiVersion: v1
        kind: Pod
        metadata: {name: second-agent, annotations: {cluster-autoscaler.kubernetes.io/daemonset-pod: "true"}}
        spec:
          nodeName: node-a
          containers: [{name: app, image: pause, resources: {requests: {cpu: 2}}}]
  - drain: {node: node-a, ignoreDaemonsetsUtilization: true}
    expect:
      move: [db-0]
      utilization: {error: cpu is 0 at node-a, underused: false}
