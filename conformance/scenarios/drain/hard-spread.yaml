version: 1
purpose: The cordoned node stays an empty domain of a spread, unless the spread honours taints.
profile: hardened
features: [drain]
cluster:
  nodes: [node-a, node-b]
  manifests:
    - {apiVersion: schedcore.dev/v1alpha1, kind: Host, metadata: {name: node-a}, spec: {}}
    - {apiVersion: schedcore.dev/v1alpha1, kind: Host, metadata: {name: node-b}, spec: {}}
    - apiVersion: apps/v1
      kind: StatefulSet
      metadata: {name: strict}
      spec:
        replicas: 2
        selector: {matchLabels: {app: strict}}
        template:
          metadata:
            labels: {app: strict}
          spec:
            topologySpreadConstraints:
              - maxSkew: 1
                topologyKey: kubernetes.io/hostname
                whenUnsatisfiable: DoNotSchedule
                labelSelector: {matchLabels: {app: strict}}
            containers: [{name: app, image: pause}]
    - apiVersion: apps/v1
      kind: StatefulSet
      metadata: {name: lenient}
      spec:
        replicas: 2
        selector: {matchLabels: {app: lenient}}
        template:
          metadata:
            labels: {app: lenient}
          spec:
            topologySpreadConstraints:
              - maxSkew: 1
                topologyKey: kubernetes.io/hostname
                whenUnsatisfiable: DoNotSchedule
                labelSelector: {matchLabels: {app: lenient}}
                nodeTaintsPolicy: Honor
            containers: [{name: app, image: pause}]
steps:
  - drain: {node: node-a}
    expect:
      move: [lenient-*, strict-*]
      homeless: [strict-*]
