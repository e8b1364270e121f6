version: 1
purpose: A node that states no limit takes 16 GCE disks.
profile: hardened
features: [predicate-choice]
extender:
  predicates: [max-volume-count]
cluster:
  nodes: [node-a, node-b]
  manifests:
    - apiVersion: v1
      kind: Pod
      metadata: {name: fifteen}
      spec:
        nodeName: node-a
        volumes:
          - {name: disk-1, gcePersistentDisk: {pdName: disk-1}}
          - {name: disk-2, gcePersistentDisk: {pdName: disk-2}}
          - {name: disk-3, gcePersistentDisk: {pdName: disk-3}}
          - {name: disk-4, gcePersistentDisk: {pdName: disk-4}}
          - {name: disk-5, gcePersistentDisk: {pdName: disk-5}}
          - {name: disk-6, gcePersistentDisk: {pdName: disk-6}}
          - {name: disk-7, gcePersistentDisk: {pdName: disk-7}}
          - {name: disk-8, gcePersistentDisk: {pdName: disk-8}}
          - {name: disk-9, gcePersistentDisk: {pdName: disk-9}}
          - {name: disk-10, gcePersistentDisk: {pdName: disk-10}}
          - {name: disk-11, gcePersistentDisk: {pdName: disk-11}}
          - {name: disk-12, gcePersistentDisk: {pdName: disk-12}}
          - {name: disk-13, gcePersistentDisk: {pdName: disk-13}}
          - {name: disk-14, gcePersistentDisk: {pdName: disk-14}}
          - {name: disk-15, gcePersistentDisk: {pdName: disk-15}}
        containers: [{name: app, image: pause}]
steps:
  - filter:
      pod:
        apiVersion: v1
        kind: Pod
        metadata: {name: web}
        spec:
          volumes:
            - {name: disk-1, gcePersistentDisk: {pdName: sixteenth}}
          containers: [{name: app, image: pause}]
    expect:
      passed: [node-a, node-b]
  - filter:
      pod:
        apiVersion: v1
        kind: Pod
        metadata: {name: web}
        spec:
          volumes:
            - {name: disk-1, gcePersistentDisk: {pdName: sixteenth}}
            - {name: disk-2, gcePersistentDisk: {pdName: seventeenth}}
          containers: [{name: app, image: pause}]
    expect:
      passed: [node-b]
      refused:
        node-a: exceed max volume count
