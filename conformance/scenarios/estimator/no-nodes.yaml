version: 1
purpose: A cluster with no nodes has no room.
profile: core
steps:
  - estimate: {available: {resourceRequest: {cpu: 1}}}
    expect: {count: 0}
  - estimate: {available: {}}
    expect: {count: 0}
