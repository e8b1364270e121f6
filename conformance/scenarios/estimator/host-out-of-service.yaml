version: 1
purpose: A host that is in maintenance has no room.
profile: hardened
cluster:
  nodes: [{name: a, cpu: 4}, {name: b, cpu: 2500m}]
  manifests:
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: a}
      spec: {maintenance: true}
    - apiVersion: schedcore.dev/v1alpha1
      kind: Host
      metadata: {name: b}
      spec: {maintenance: false}
steps:
  - estimate: {available: {resourceRequest: {cpu: 1}}}
    expect: {count: 2}
