version: 1
purpose: A template that names its address has room for one replica, and for none once that is taken.
profile: hardened
cluster:
  nodes: [{name: a, cpu: 4}, {name: b, cpu: 2500m}]
  manifests:
    - apiVersion: schedcore.dev/v1alpha1
      kind: Network
      metadata: {name: office}
      spec: {startIP: 192.0.2.1, endIP: 192.0.2.4, reservedIPs: [192.0.2.1]}
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: a}
      spec: {networks: [office]}
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: b}
      spec: {networks: [office]}
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {name: web}
      spec:
        replicas: 0
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}, annotations: {cni.yunion.io/ip: 192.0.2.2}}
          spec:
            containers: [{name: app, image: pause, resources: {requests: {cpu: 1}}}]
steps:
  - estimate: {available: {resourceRequest: {cpu: 1}}, workload: {name: web}}
    expect: {count: 1}
  - apply:
      - apiVersion: v1
        kind: Pod
        metadata: {name: first, annotations: {cni.yunion.io/ip: 192.0.2.2}}
        spec:
          nodeName: a
          containers: [{name: app, image: pause, resources: {requests: {cpu: 10m}}}]
  - estimate: {available: {resourceRequest: {cpu: 1}}, workload: {name: web}}
    expect: {count: 0}
