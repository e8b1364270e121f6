version: 1
purpose: An address that a StatefulSet's template names is kept for it while it has no pod.
profile: hardened
features: []
cluster:
  nodes: [node-a]
  manifests:
    - apiVersion: schedcore.dev/v1alpha1
      kind: Network
      metadata: {name: tiny}
      spec: {startIP: 192.0.2.10, endIP: 192.0.2.10}
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-a}
      spec: {networks: [tiny]}
    - apiVersion: apps/v1
      kind: StatefulSet
      metadata: {name: db}
      spec:
        replicas: 0
        selector: {matchLabels: {app: db}}
        template:
          metadata:
            labels: {app: db}
            annotations: {cni.yunion.io/network: tiny, cni.yunion.io/ip: 192.0.2.10}
          spec:
            containers: [{name: app, image: pause}]
steps:
  - schedule:
      apiVersion: v1
      kind: Pod
      metadata:
        name: batch
        annotations: {cni.yunion.io/network: tiny}
      spec:
        containers: [{name: app, image: pause}]
    expect:
      pending: true
      refused:
        node-a: "Network tiny no free IPs"
  - filter:
      pod:
        apiVersion: v1
        kind: Pod
        metadata:
          name: db-0
          annotations: {cni.yunion.io/network: tiny, cni.yunion.io/ip: 192.0.2.10}
        spec:
          containers: [{name: app, image: pause}]
    expect:
      passed: [node-a]
