version: 1
purpose: An init container runs beside the sidecars listed before it, and not those after it.
profile: hardened
features: [predicate-choice]
extender:
  predicates: [resources]
cluster:
  nodes:
    - {name: node-a, cpu: 3900m}
    - {name: node-b, cpu: 4}
steps:
  - filter:
      pod:
        apiVersion: v1
        kind: Pod
        metadata: {name: web}
        spec:
          initContainers:
            - {name: before, image: pause, resources: {requests: {cpu: 1}}, restartPolicy: Always}
            - {name: setup, image: pause, resources: {requests: {cpu: 3}}}
            - {name: after, image: pause, resources: {requests: {cpu: 1}}, restartPolicy: Always}
          containers: [{name: app, image: pause, resources: {requests: {cpu: 1}}}]
    expect:
      passed: [node-b]
      refused:
        node-a: {exactly: Insufficient cpu}
