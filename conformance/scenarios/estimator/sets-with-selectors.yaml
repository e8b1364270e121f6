version: 1
purpose: Each component of a set goes only to the nodes that it selects.
profile: core
cluster:
  nodes:
    - {name: a, cpu: 1, labels: {disk: ssd, rack: "1"}}
    - {name: b, cpu: 2, labels: {disk: hdd, rack: "5"}}
    - {name: c, cpu: 4}
steps:
  - estimate:
      sets:
        components:
          - {replicas: 1, replicaRequirements: {resourceRequest: {cpu: 500m}, nodeClaim: {nodeSelector: {disk: ssd}}}}
          - {replicas: 1, replicaRequirements: {resourceRequest: {cpu: 500m}, nodeClaim: {nodeSelector: {disk: hdd}}}}
    expect: {count: 2}
