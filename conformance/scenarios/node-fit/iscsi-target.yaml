version: 1
purpose: An iSCSI disk is known by its IQN, whatever the portal. Readers may share it.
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
          - {name: disk-1, iscsi: {targetPortal: 192.0.2.1, iqn: "iqn.2001-04.com.example:data", lun: 0}}
        containers: [{name: app, image: pause}]
    - apiVersion: v1
      kind: Pod
      metadata: {name: reader}
      spec:
        nodeName: node-b
        volumes:
          - {name: disk-1, iscsi: {targetPortal: 192.0.2.1, iqn: "iqn.2001-04.com.example:data", lun: 0, readOnly: true}}
        containers: [{name: app, image: pause}]
steps:
  - filter:
      pod:
        apiVersion: v1
        kind: Pod
        metadata: {name: web}
        spec:
          volumes:
            - {name: disk-1, iscsi: {targetPortal: 192.0.2.2, iqn: "iqn.2001-04.com.example:data", lun: 0, readOnly: true}}
          containers: [{name: app, image: pause}]
    expect:
      passed: [node-b]
      refused:
        node-a: no available disk
