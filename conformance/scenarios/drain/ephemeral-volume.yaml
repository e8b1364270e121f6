version: 1
purpose: The replacement of a pod gets a new ephemeral volume, so the old one does not tie it to the node.
profile: hardened
features: [drain]
cluster:
  nodes: [node-a]
  manifests:
    - {apiVersion: schedcore.dev/v1alpha1, kind: Host, metadata: {name: node-a}, spec: {}}
    - {apiVersion: schedcore.dev/v1alpha1, kind: Host, metadata: {name: node-b}, spec: {}}
    - apiVersion: storage.k8s.io/v1
      kind: StorageClass
      metadata: {name: scratch}
      provisioner: example.com/local
      volumeBindingMode: WaitForFirstConsumer
    - apiVersion: apps/v1
      kind: StatefulSet
      metadata: {name: db}
      spec:
        replicas: 1
        selector: {matchLabels: {app: db}}
        template:
          metadata:
            labels: {app: db}
          spec:
            volumes:
              - name: scratch
                ephemeral:
                  volumeClaimTemplate:
                    spec: {storageClassName: scratch, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
            containers: [{name: app, image: pause}]
steps:
  - apply:
      - apiVersion: v1
        kind: Node
        metadata: {name: node-b}
        status: {capacity: {cpu: "4", memory: 8Gi, pods: "110"}}
  - drain: {node: node-a}
    expect:
      move: [db-0]
      homeless: []
