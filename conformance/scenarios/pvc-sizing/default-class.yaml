version: 1
purpose: An ephemeral volume with no class gets the cluster's default class, and is not local if that is another.
profile: hardened
features: []
cluster:
  nodes: [node-a]
  manifests:
    - apiVersion: storage.k8s.io/v1
      kind: StorageClass
      metadata:
        name: network
        annotations: {storageclass.kubernetes.io/is-default-class: "true"}
      provisioner: disks.example.com
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-a}
      spec:
        storages:
          - {name: ssd, type: local, capacity: 1Gi}
steps:
  - filter:
      pod:
        apiVersion: v1
        kind: Pod
        metadata: {name: web}
        spec:
          containers: [{name: app, image: pause}]
          volumes:
            - name: scratch
              ephemeral:
                volumeClaimTemplate:
                  spec:
                    accessModes: [ReadWriteOnce]
                    resources: {requests: {storage: 10Gi}}
    expect:
      passed: [node-a]
