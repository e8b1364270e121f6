version: 1
purpose: A node must meet all of one term of an affinity, and any term will do.
profile: core
cluster:
  nodes:
    - {name: a, cpu: 1, labels: {disk: ssd, rack: "1"}}
    - {name: b, cpu: 2, labels: {disk: hdd, rack: "5"}}
    - {name: c, cpu: 4}
steps:
  - estimate:
      available:
        resourceRequest: {cpu: 1}
        nodeClaim:
          hardNodeAffinity:
            nodeSelectorTerms:
              - matchExpressions: [{key: disk, operator: In, values: [ssd]}]
              - matchFields: [{key: metadata.name, operator: In, values: [c]}]
    expect: {count: 5}
  - estimate:
      available:
        resourceRequest: {cpu: 1}
        nodeClaim:
          hardNodeAffinity:
            nodeSelectorTerms:
              - matchExpressions: [{key: disk, operator: Exists}, {key: disk, operator: NotIn, values: [ssd]}]
    expect: {count: 2}
