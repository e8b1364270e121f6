version: 1
purpose: Only the nodes that have every label of the selector count.
profile: core
cluster:
  nodes:
    - {name: a, cpu: 1, labels: {disk: ssd, rack: "1"}}
    - {name: b, cpu: 2, labels: {disk: hdd, rack: "5"}}
    - {name: c, cpu: 4}
steps:
  - estimate: {available: {resourceRequest: {cpu: 1}, nodeClaim: {nodeSelector: {disk: ssd}}}}
    expect: {count: 1}
  - estimate: {available: {resourceRequest: {cpu: 1}, nodeClaim: {nodeSelector: {disk: ssd, rack: "5"}}}}
    expect: {count: 0}
