version: 1
purpose: The claim template of an ephemeral volume counts like a claim.
profile: hardened
features: []
cluster:
  nodes: [node-a, node-b]
  manifests:
    - file: manifests/local-class.yaml
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-a}
      spec: {storages: [{name: ssd, type: local, capacity: 5Gi}]}
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: node-b}
      spec: {storages: [{name: ssd, type: local, capacity: 12Gi}]}
steps:
  - schedule:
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
                  storageClassName: csi-yunion
                  accessModes: [ReadWriteOnce]
                  resources: {requests: {storage: 10Gi}}
    expect:
      node: node-b
      refused:
        node-a: "Out of local storage for volume: 10240/5120 (request/free)MB"
      objects:
        - apiVersion: v1
          kind: PersistentVolumeClaim
          metadata: {name: web-scratch}
          status: {phase: Bound}
