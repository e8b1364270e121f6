version: 1
purpose: A pod with hostPath blocks, unless the rule is switched off.
profile: hardened
features: [drain]
cluster:
  nodes: [node-a, node-b]
  manifests:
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
            volumes: [{name: data, hostPath: {path: /data}}]
            containers: [{name: app, image: pause}]
steps:
  - drain: {node: node-a}
    expect:
      blocked:
        pod: db-0
        reason: LocalStorageRequested
        message: {exactly: "pod with local storage present: db-0"}
  - drain: {node: node-a, skipNodesWithLocalStorage: false}
    expect:
      move: [db-0]
