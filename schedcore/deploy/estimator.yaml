# An account for the estimator, in the member cluster that it reads. Karmada's own manifests run the estimator.
apiVersion: v1
kind: Namespace
metadata: {name: $namespace}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: schedcore-estimator, namespace: $namespace}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: schedcore-estimator}
rules:
  - {apiGroups: [""], resources: [nodes, pods, resourcequotas, limitranges], verbs: [list, watch]}
  - {apiGroups: [""], resources: [persistentvolumeclaims, persistentvolumes], verbs: [list, watch]}
  - {apiGroups: [apps], resources: [deployments, replicasets, statefulsets], verbs: [list, watch]}
  - {apiGroups: [batch], resources: [jobs], verbs: [list, watch]}
  - {apiGroups: [scheduling.k8s.io], resources: [priorityclasses], verbs: [list, watch]}
  - {apiGroups: [storage.k8s.io], resources: [storageclasses], verbs: [list, watch]}
  - {apiGroups: [schedcore.dev], resources: [hosts, networks], verbs: [list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: schedcore-estimator}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: schedcore-estimator}
subjects: [{kind: ServiceAccount, name: schedcore-estimator, namespace: $namespace}]
