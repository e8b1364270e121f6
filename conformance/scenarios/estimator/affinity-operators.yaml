version: 1
purpose: Each operator of a node affinity selects the nodes that it does in kube-scheduler.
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
              - matchExpressions: [{key: disk, operator: In, values: [ssd, hdd]}]
    expect: {count: 3}
  - estimate:
      available:
        resourceRequest: {cpu: 1}
        nodeClaim:
          hardNodeAffinity:
            nodeSelectorTerms:
              - matchExpressions: [{key: disk, operator: NotIn, values: [ssd]}]
    expect: {count: 6}
  - estimate:
      available:
        resourceRequest: {cpu: 1}
        nodeClaim:
          hardNodeAffinity:
            nodeSelectorTerms:
              - matchExpressions: [{key: disk, operator: Exists}]
    expect: {count: 3}
  - estimate:
      available:
        resourceRequest: {cpu: 1}
        nodeClaim:
          hardNodeAffinity:
            nodeSelectorTerms:
              - matchExpressions: [{key: disk, operator: DoesNotExist}]
    expect: {count: 4}
  - estimate:
      available:
        resourceRequest: {cpu: 1}
        nodeClaim:
          hardNodeAffinity:
            nodeSelectorTerms:
              - matchExpressions: [{key: rack, operator: Gt, values: ["1"]}]
    expect: {count: 2}
  - estimate:
      available:
        resourceRequest: {cpu: 1}
        nodeClaim:
          hardNodeAffinity:
            nodeSelectorTerms:
              - matchExpressions: [{key: rack, operator: Lt, values: ["5"]}]
    expect: {count: 1}
