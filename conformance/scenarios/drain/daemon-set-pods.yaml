version: 1
purpose: DaemonSet pods are listed apart, and their local storage blocks nothing.
profile: hardened
features: [drain]
cluster:
  nodes: [node-a, node-b]
  manifests:
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-a}
      spec: {}
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-b}
      spec: {}
    - apiVersion: apps/v1
      kind: DaemonSet
      metadata: {name: agent}
      spec:
        selector: {matchLabels: {app: agent}}
        template:
          metadata:
            labels: {app: agent}
          spec:
            volumes: [{name: logs, hostPath: {path: /var/log}}]
            containers: [{name: app, image: pause}]
    - apiVersion: v1
      kind: Pod
      metadata: {name: marked, annotations: {cluster-autoscaler.kubernetes.io/daemonset-pod: "true"}}
      spec:
        nodeName: node-a
        containers: [{name: app, image: pause}]
steps:
  - drain: {node: node-a, detailed: true}
    expect:
      move: []
      daemonSetPods: [agent-*, marked]
