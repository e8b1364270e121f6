version: 1
purpose: A budget makes a kube-system pod movable.
profile: hardened
features: [drain]
cluster:
  nodes: [node-a, node-b]
  manifests:
    - apiVersion: apps/v1
      kind: StatefulSet
      metadata: {name: dns, namespace: kube-system}
      spec:
        replicas: 1
        selector: {matchLabels: {app: dns}}
        template:
          metadata:
            labels: {app: dns}
          spec:
            nodeName: node-a
            containers: [{name: app, image: pause}]
steps:
  - drain: {node: node-a}
    expect:
      blocked:
        pod: kube-system/dns-0
        reason: UnmovableKubeSystemPod
        message: dns-0
  - apply:
      - apiVersion: policy/v1
        kind: PodDisruptionBudget
        metadata: {name: dns, namespace: kube-system}
        spec: {minAvailable: 0, selector: {matchLabels: {app: dns}}}
  - drain: {node: node-a}
    expect:
      move: [kube-system/dns-0]
