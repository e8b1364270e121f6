version: 1
purpose: A neighbour's missing claim does not end the count, and an unbound claim counts once.
profile: hardened
features: [predicate-choice]
extender:
  predicates: [max-volume-count]
cluster:
  nodes: [node-a, node-b]
  manifests:
    - apiVersion: v1
      kind: Node
      metadata: {name: node-a}
      status:
        allocatable: {attachable-volumes-gce-pd: "2"}
    - apiVersion: v1
      kind: Node
      metadata: {name: node-b}
      status:
        allocatable: {attachable-volumes-gce-pd: "3"}
    - apiVersion: storage.k8s.io/v1
      kind: StorageClass
      metadata: {name: gce}
      provisioner: kubernetes.io/gce-pd
      volumeBindingMode: WaitForFirstConsumer
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: unbound}
      spec: {storageClassName: gce, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: bound}
      spec: {storageClassName: "", volumeName: made, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
    - apiVersion: v1
      kind: PersistentVolume
      metadata: {name: made}
      spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], gcePersistentDisk: {pdName: made}}
    - apiVersion: v1
      kind: Pod
      metadata: {name: first}
      spec:
        nodeName: node-a
        volumes:
          - {name: disk-1, persistentVolumeClaim: {claimName: missing}}
          - {name: disk-2, persistentVolumeClaim: {claimName: unbound}}
          - {name: disk-3, gcePersistentDisk: {pdName: inline}}
        containers: [{name: app, image: pause}]
    - apiVersion: v1
      kind: Pod
      metadata: {name: second}
      spec:
        nodeName: node-b
        volumes:
          - {name: disk-1, persistentVolumeClaim: {claimName: missing}}
          - {name: disk-2, persistentVolumeClaim: {claimName: unbound}}
          - {name: disk-3, gcePersistentDisk: {pdName: inline}}
        containers: [{name: app, image: pause}]
steps:
  - filter:
      pod:
        apiVersion: v1
        kind: Pod
        metadata: {name: web}
        spec:
          volumes:
            - {name: disk-1, persistentVolumeClaim: {claimName: unbound}}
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
            - {name: disk-1, persistentVolumeClaim: {claimName: bound}}
          containers: [{name: app, image: pause}]
    expect:
      passed: [node-b]
      refused:
        node-a: exceed max volume count
