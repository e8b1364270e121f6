version: 1
purpose: An RBD image is the same if a monitor, the pool and the name are. Readers may share it.
profile: hardened
features: [predicate-choice]
extender:
  predicates: [disk-conflict]
cluster:
  nodes: [node-a, node-b, node-c, node-d]
  manifests:
    - apiVersion: v1
      kind: Pod
      metadata: {name: same}
      spec:
        nodeName: node-a
        volumes:
          - {name: disk-1, rbd: {monitors: [one, two], pool: rbd, image: data}}
        containers: [{name: app, image: pause}]
    - apiVersion: v1
      kind: Pod
      metadata: {name: other-cluster}
      spec:
        nodeName: node-b
        volumes:
          - {name: disk-1, rbd: {monitors: [four], pool: rbd, image: data}}
        containers: [{name: app, image: pause}]
    - apiVersion: v1
      kind: Pod
      metadata: {name: other-pool}
      spec:
        nodeName: node-c
        volumes:
          - {name: disk-1, rbd: {monitors: [two], pool: fast, image: data}}
        containers: [{name: app, image: pause}]
    - apiVersion: v1
      kind: Pod
      metadata: {name: reader}
      spec:
        nodeName: node-d
        volumes:
          - {name: disk-1, rbd: {monitors: [two], pool: rbd, image: data, readOnly: true}}
        containers: [{name: app, image: pause}]
steps:
  - filter:
      pod:
        apiVersion: v1
        kind: Pod
        metadata: {name: web}
        spec:
          volumes:
            - {name: disk-1, rbd: {monitors: [two, three], pool: rbd, image: data, readOnly: true}}
          containers: [{name: app, image: pause}]
    expect:
      passed: [node-b, node-c, node-d]
      refused:
        node-a: no available disk
