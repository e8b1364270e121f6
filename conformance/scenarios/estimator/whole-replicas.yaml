version: 1
purpose: Each node counts for the whole replicas that it can hold, and what is left over is not added up.
profile: core
cluster:
  nodes: [{name: a, cpu: 4}, {name: b, cpu: 2500m}]
steps:
  - estimate: {available: {resourceRequest: {cpu: 1}}}
    expect: {count: 6}
  - estimate: {available: {resourceRequest: {cpu: 500m}}}
    expect: {count: 13}
  - estimate: {available: {resourceRequest: {cpu: 3}}}
    expect: {count: 1}
  - estimate: {available: {resourceRequest: {cpu: 5}}}
    expect: {count: 0}
