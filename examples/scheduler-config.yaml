apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
percentageOfNodesToScore: 100  # Above 100 nodes, the extender would otherwise be offered only a sample.
extenders:
  - urlPrefix: http://127.0.0.1:8897/k8s
    filterVerb: predicates
    prioritizeVerb: priorities
    preemptVerb: preempt
    bindVerb: bind
    weight: 1
    nodeCacheCapable: true
