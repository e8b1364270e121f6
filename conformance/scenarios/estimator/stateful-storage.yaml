version: 1
purpose: The claim templates of a StatefulSet count against local storage.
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
      spec: {storages: [{name: ssd, type: local, capacity: 4Gi}]}
    - apiVersion: apps/v1
      kind: StatefulSet
      metadata: {name: web}
      spec:
        replicas: 0
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec:
            containers: [{name: app, image: pause, resources: {requests: {cpu: 1}}}]
        volumeClaimTemplates:
          - metadata: {name: data}
            spec: {storageClassName: csi-yunion, accessModes: [ReadWriteOnce], resources: {requests: {storage: 5Gi}}}
steps:
  - estimate: {available: {resourceRequest: {cpu: 1}}, workload: {kind: StatefulSet, name: web}}
    expect: {count: 2}
