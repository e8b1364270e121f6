version: 1
purpose: A replica that asks for nothing, or for less, is limited by the places for pods alone.
profile: core
cluster:
  nodes: [{name: a, cpu: 4}, {name: b, cpu: 2500m}]
steps:
  - estimate: {available: {}}
    expect: {count: 220}
  - estimate: {available: {resourceRequest: {cpu: 0}}}
    expect: {count: 220}
  - estimate: {available: {resourceRequest: {cpu: -1}}}
    expect: {count: 220}
