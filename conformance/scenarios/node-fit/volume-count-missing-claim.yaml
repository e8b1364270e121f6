version: 1
purpose: A pod whose own claim is missing is refused, and the claim is named.
profile: hardened
features: [predicate-choice]
extender:
  predicates: [max-volume-count]
cluster:
  nodes: [node-a]
steps:
  - filter:
      pod:
        apiVersion: v1
        kind: Pod
        metadata: {name: web}
        spec:
          volumes:
            - {name: disk-1, persistentVolumeClaim: {claimName: missing}}
          containers: [{name: app, image: pause}]
    expect:
      passed: []
      refused:
        node-a: looking up PVC default/missing
      unresolvable: [node-a]
