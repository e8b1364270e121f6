version: 1
purpose: A pod is preempted for one that can then have its address.
profile: hardened
features: [preempt, bind]
cluster:
  nodes:
    - {name: node-a, cpu: 1}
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
steps:
  - schedule:
      apiVersion: v1
      kind: Pod
      metadata: {name: holder, annotations: {cni.yunion.io/network: tiny}}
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
      node: node-a
      address: 192.0.2.10
      absent:
        - apiVersion: v1
          kind: Pod
          metadata: {name: holder}
