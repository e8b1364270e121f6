version: 1
purpose: A disk that is on the node already is not counted again, and other types of disk are not counted at all.
profile: hardened
features: [predicate-choice]
extender:
  predicates: [max-volume-count]
cluster:
  nodes: [node-a]
  manifests:
    - apiVersion: v1
      kind: Node
      metadata: {name: node-a}
      status:
        allocatable: {attachable-volumes-gce-pd: "2"}
    - apiVersion: v1
      kind: Pod
      metadata: {name: resident}
      spec:
        nodeName: node-a
        volumes:
          - {name: disk-1, gcePersistentDisk: {pdName: one, readOnly: true}}
          - {name: disk-2, gcePersistentDisk: {pdName: two, readOnly: true}}
          - {name: disk-3, awsElasticBlockStore: {volumeID: vol-1}}
        containers: [{name: app, image: pause}]
steps:
  - filter:
      pod:
        apiVersion: v1
        kind: Pod
        metadata: {name: web}
        spec:
          volumes:
            - {name: disk-1, gcePersistentDisk: {pdName: two, readOnly: true}}
            - {name: disk-2, awsElasticBlockStore: {volumeID: vol-2}}
          containers: [{name: app, image: pause}]
    expect:
      passed: [node-a]
  - filter:
      pod:
        apiVersion: v1
        kind: Pod
        metadata: {name: web}
        spec:
          volumes:
            - {name: disk-1, gcePersistentDisk: {pdName: three}}
          containers: [{name: app, image: pause}]
    expect:
      passed: []
      refused:
        node-a: {exactly: node(s) exceed max volume count}
