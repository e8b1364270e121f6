version: 1
purpose: A node that is over its limit still takes a pod with no such disk.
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
        allocatable: {attachable-volumes-gce-pd: "1"}
    - apiVersion: v1
      kind: Pod
      metadata: {name: resident}
      spec:
        nodeName: node-a
        volumes:
          - {name: disk-1, gcePersistentDisk: {pdName: one, readOnly: true}}
          - {name: disk-2, gcePersistentDisk: {pdName: two}}
        containers: [{name: app, image: pause}]
steps:
  - filter:
      pod:
        apiVersion: v1
        kind: Pod
        metadata: {name: web}
        spec:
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
            - {name: disk-1, gcePersistentDisk: {pdName: one, readOnly: true}}
          containers: [{name: app, image: pause}]
    expect:
      passed: []
      refused:
        node-a: exceed max volume count
