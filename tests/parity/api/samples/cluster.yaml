apiVersion: v1
kind: Node
metadata: {name: worker, labels: {node-role.kubernetes.io/worker: ""}}
spec:
  podCIDR: 198.51.100.0/24
  podCIDRs: [198.51.100.0/24, "2001:db8::/64"]
  providerID: example://worker
  unschedulable: true
  taints: [{key: dedicated, value: web, effect: NoSchedule}, {key: dedicated, effect: NoExecute}]
status:
  capacity: {cpu: "4", memory: 8Gi, pods: "110", example.com/gpu: "2"}
  allocatable: {cpu: 3500m}
  addresses: [{type: InternalIP, address: 192.0.2.1}, {type: ExternalIP, address: 203.0.113.1}]
  conditions: [{type: Ready, status: "True"}]
  nodeInfo: {kubeletVersion: v1.34.3, osImage: Linux, kernelVersion: "6.1", containerRuntimeVersion: "containerd://2"}
---
apiVersion: v1
kind: Namespace
metadata:
  name: team
  labels: {team: a}
  annotations: {example.com/note: text}
  ownerReferences: [{apiVersion: v1, kind: Node, name: worker, uid: mine, controller: true}]
spec: {finalizers: [example.com/hold]}
status: {phase: Active}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
immutable: true
data: {a.txt: one}
binaryData: {b.bin: AAEC}
---
apiVersion: v1
kind: Secret
metadata: {name: opaque}
immutable: true
data: {password: c2VjcmV0}
stringData: {user: me}
---
apiVersion: v1
kind: Secret
metadata: {name: tls}
type: kubernetes.io/tls
data: {tls.crt: AAEC, tls.key: AAEC}
---
apiVersion: v1
kind: Secret
metadata: {name: registry}
type: kubernetes.io/dockerconfigjson
stringData: {.dockerconfigjson: "{}"}
---
apiVersion: v1
kind: Secret
metadata: {name: basic}
type: kubernetes.io/basic-auth
stringData: {username: me}
---
apiVersion: v1
kind: Secret
metadata: {name: token, annotations: {kubernetes.io/service-account.name: robot}}
type: kubernetes.io/service-account-token
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: robot}
automountServiceAccountToken: false
secrets: [{name: login, namespace: elsewhere}]
imagePullSecrets: [{name: registry}]
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {name: leader}
spec: {holderIdentity: me, leaseDurationSeconds: 15, leaseTransitions: 1, renewTime: "2020-01-01T00:00:00.000001Z"}
---
apiVersion: v1
kind: Event
metadata: {name: classic}
involvedObject: {kind: Pod, namespace: default, name: web, fieldPath: "spec.containers{app}"}
reason: Started
message: It started
type: Normal
count: 3
source: {component: kubelet, host: worker}
firstTimestamp: "2020-01-01T00:00:00Z"
lastTimestamp: "2020-02-01T00:00:00Z"
---
apiVersion: events.k8s.io/v1
kind: Event
metadata: {name: newer}
regarding: {kind: Pod, namespace: default, name: web}
related: {kind: Node, name: worker}
eventTime: "2020-01-01T00:00:00.000000Z"
series: {count: 2, lastObservedTime: "2020-02-01T00:00:00.000000Z"}
action: Binding
reason: Scheduled
note: It was placed
type: Normal
reportingController: example.com/scheduler
reportingInstance: scheduler-1
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: quota, namespace: kube-public}
spec:
  hard: {pods: "10", requests.cpu: "4", limits.memory: 8Gi}
  scopes: [NotTerminating]
  scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In, values: [high]}]}
status: {hard: {pods: "10", limits.memory: 8Gi}, used: {pods: "1"}}
