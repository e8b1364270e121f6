version: 1
purpose: No pod is preempted for one that would still have no address.
profile: hardened
features: [preempt]
cluster:
  nodes:
    - {name: node-a, cpu: 1}
    - {name: node-b, cpu: 500m}
  manifests:
    - apiVersion: scheduling.k8s.io/v1
      kind: PriorityClass
      metadata: {name: urgent}
      value: 1000
    - apiVersion: schedcore.dev/v1alpha1
      kind: Network
      metadata: {name: tiny}
      spec: {startIP: 192.0.2.10, endIP: 192.0.2.10}
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-a}
      spec: {networks: [tiny]}
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-b}
      spec: {networks: [tiny]}
    - apiVersion: v1
      kind: Pod
      metadata: {name: holder, annotations: {cni.yunion.io/network: tiny, cni.yunion.io/ip: 192.0.2.10}}
      spec:
        nodeName: node-b
        containers: [{name: app, image: pause}]
steps:
  - schedule:
      apiVersion: v1
      kind: Pod
      metadata: {name: bystander}
      spec:
        containers: [{name: app, image: pause, resources: {requests: {cpu: 1}}}]
    expect:
      node: node-a
  - schedule:
      apiVersion: v1
      kind: Pod
      metadata: {name: urgent, annotations: {cni.yunion.io/network: tiny}}
      spec:
        priorityClassName: urgent
        containers: [{name: app, image: pause, resources: {requests: {cpu: 1}}}]
    expect:
      pending: true
      message: [2 Insufficient cpu, no candidate node for preemption]
      objects:
        - apiVersion: v1
          kind: Pod
          metadata: {name: bystander, deletionTimestamp: null}
