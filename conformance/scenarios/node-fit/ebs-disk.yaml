version: 1
purpose: An EBS volume is never shared.
profile: hardened
features: [predicate-choice]
extender:
  predicates: [disk-conflict]
cluster:
  nodes: [node-a, node-b]
  manifests:
    - apiVersion: v1
      kind: Pod
      metadata: {name: same}
      spec:
        nodeName: node-a
        volumes:
          - {name: disk-1, awsElasticBlockStore: {volumeID: vol-1, readOnly: true}}
        containers: [{name: app, image: pause}]
    - apiVersion: v1
      kind: Pod
      metadata: {name: other}
      spec:
        nodeName: node-b
        volumes:
          - {name: disk-1, awsElasticBlockStore: {volumeID: vol-2}}
        containers: [{name: app, image: pause}]
steps:
  - filter:
      pod:
        apiVersion: v1
        kind: Pod
        metadata: {name: web}
        spec:
          volumes:
            - {name: disk-1, awsElasticBlockStore: {volumeID: vol-1, readOnly: true}}
          containers: [{name: app, image: pause}]
    expect:
      passed: [node-b]
      refused:
        node-a: no available disk
