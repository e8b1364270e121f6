version: 1
purpose: Workloads of one name in different namespaces are judged apart.
profile: core
features: [multi-cluster]
members:
  east:
    nodes: [{name: east-1, cpu: 5}]
cluster:
  manifests:
    - file: manifests/web.yaml
    - apiVersion: work.karmada.io/v1alpha2
      kind: ResourceBinding
      metadata:
        name: web
        annotations:
          policy.karmada.io/applied-placement: |
            {"replicaScheduling": {
              "replicaSchedulingType": "Divided",
              "replicaDivisionPreference": "Weighted",
              "weightPreference": {"dynamicWeight": "AvailableReplicas"}}}
      spec:
        resource: {apiVersion: apps/v1, kind: Deployment, namespace: default, name: web}
        replicas: 2
        clusters: [{name: east, replicas: 2}]
    - apiVersion: v1
      kind: Namespace
      metadata: {name: shop}
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {name: web, namespace: shop}
      spec:
        replicas: 3
        selector:
          matchLabels: {app: web}
        template:
          metadata:
            labels: {app: web}
          spec:
            nodeSelector: {disk: tape}
            containers:
              - {name: app, image: pause, resources: {requests: {cpu: 1}}}
    - apiVersion: work.karmada.io/v1alpha2
      kind: ResourceBinding
      metadata:
        name: web
        namespace: shop
        annotations:
          policy.karmada.io/applied-placement: |
            {"replicaScheduling": {
              "replicaSchedulingType": "Divided",
              "replicaDivisionPreference": "Weighted",
              "weightPreference": {"dynamicWeight": "AvailableReplicas"}}}
      spec:
        resource: {apiVersion: apps/v1, kind: Deployment, namespace: shop, name: web}
        replicas: 3
        clusters: [{name: east, replicas: 3}]
steps:
  - expect:
      pods:
        - {in: east, ready: 2, unschedulable: 3}
  - age: 6m
  - deschedule: {}
    expect:
      replicas:
        shop/web: {east: 0}
      unchanged: [web]
      events:
        - kind: Deployment
          name: shop/web
          reason: DescheduleBindingSucceed
          type: Normal
          source: karmada-descheduler
          count: 1
          message:
            exactly: >-
              Binding has been descheduled, 3 replica(s) in cluster(east), 3 total descheduled replica(s)
