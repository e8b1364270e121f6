version: 1
purpose: A young kube-system pod blocks. An old one does not, and the rule can be switched off.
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
  - drain: {node: node-a, after: 59m}
    expect:
      blocked:
        pod: kube-system/dns-0
        reason: UnmovableKubeSystemPod
        message: {exactly: "non-daemonset, non-mirrored, non-pdb-assigned kube-system pod present: dns-0"}
  - drain: {node: node-a, after: 61m}
    expect:
      move: [kube-system/dns-0]
  - drain: {node: node-a, skipNodesWithSystemPods: false}
    expect:
      move: [kube-system/dns-0]
