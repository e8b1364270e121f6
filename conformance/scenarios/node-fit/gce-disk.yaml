version: 1
purpose: A GCE disk can be shared only if both pods mount it read-only.
profile: hardened
features: [predicate-choice]
extender:
  predicates: [disk-conflict]
cluster:
  nodes: [node-a, node-b]
  manifests:
    - apiVersion: v1
      kind: Pod
      metadata: {name: writer}
      spec:
        nodeName: node-a
        volumes:
          - {name: disk-1, gcePersistentDisk: {pdName: data}}
        containers: [{name: app, image: pause}]
    - apiVersion: v1
      kind: Pod
      metadata: {name: reader}
      spec:
        nodeName: node-b
        volumes:
          - {name: disk-1, gcePersistentDisk: {pdName: data, readOnly: true}}
        containers: [{name: app, image: pause}]
steps:
  - filter:
      pod:
        apiVersion: v1
        kind: Pod
        metadata: {name: web}
        spec:
          volumes:
            - {name: disk-1, gcePersistentDisk: {pdName: data, readOnly: true}}
          containers: [{name: app, image: pause}]
    expect:
      passed: [node-b]
      refused:
        node-a: {exactly: node(s) had no available disk}
  - filter:
      pod:
        apiVersion: v1
        kind: Pod
        metadata: {name: web}
        spec:
          volumes:
            - {name: disk-1, gcePersistentDisk: {pdName: data}}
          containers: [{name: app, image: pause}]
    expect:
      passed: []
      refused:
        node-a: no available disk
        node-b: no available disk
