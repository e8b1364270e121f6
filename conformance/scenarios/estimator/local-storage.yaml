version: 1
purpose: Each replica's volume must fit on its own host, and what hosts have left over is not added up.
profile: hardened
cluster:
  nodes: [{name: a, cpu: 4}, {name: b, cpu: 2500m}]
  manifests:
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: a}
      spec: {storages: [{name: ssd, type: local, capacity: 14Gi}]}
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: b}
      spec: {storages: [{name: ssd, type: local, capacity: 9Gi}]}
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {name: web}
      spec:
        replicas: 0
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec:
            containers: [{name: app, image: pause, resources: {requests: {cpu: 1}}}]
            volumes:
              - name: data
                ephemeral:
                  volumeClaimTemplate:
                    spec:
                      storageClassName: csi-yunion
                      accessModes: [ReadWriteOnce]
                      resources: {requests: {storage: 5Gi}}
steps:
  - estimate: {available: {resourceRequest: {cpu: 1}}, workload: {name: web}}
    expect: {count: 3}
  - apply:
      - apiVersion: schedcore.dev/v1alpha1
        kind: Host
        metadata: {name: b}
        spec: {storages: [{name: ssd, type: local, capacity: 100Gi}]}
  - estimate: {available: {resourceRequest: {cpu: 1}}, workload: {name: web}}
    expect: {count: 4}
