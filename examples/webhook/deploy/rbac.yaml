apiVersion: v1
kind: Namespace
metadata: {name: caches}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: operator, namespace: caches}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: cache-operator}
rules:
  - {apiGroups: [example.com], resources: [caches], verbs: [list, watch, patch]}
  - {apiGroups: [apps], resources: [deployments], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: cache-operator}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cache-operator}
subjects: [{kind: ServiceAccount, name: operator, namespace: caches}]
