# A second kube-scheduler with the extender beside it on loopback. The cluster's own scheduler places these pods.
apiVersion: v1
kind: Namespace
metadata: {name: $namespace}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: schedcore, namespace: $namespace}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: schedcore-extender}
rules:
  - {apiGroups: [schedcore.dev], resources: [hosts, networks], verbs: [list, watch]}
  - {apiGroups: [""], resources: [nodes, persistentvolumeclaims, persistentvolumes], verbs: [list, watch]}
  - {apiGroups: [storage.k8s.io], resources: [storageclasses], verbs: [list, watch]}
  - {apiGroups: [apps], resources: [statefulsets], verbs: [list, watch]}
  - {apiGroups: [""], resources: [pods], verbs: [get, list, watch, patch]}
  - {apiGroups: [""], resources: [pods/binding], verbs: [create]}
  - {apiGroups: [""], resources: [events], verbs: [create, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: schedcore-extender}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: schedcore-extender}
subjects: [{kind: ServiceAccount, name: schedcore, namespace: $namespace}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: schedcore-extender, namespace: kube-system}
rules:
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [schedcore-extender], verbs: [get, update, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: schedcore-extender, namespace: kube-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: schedcore-extender}
subjects: [{kind: ServiceAccount, name: schedcore, namespace: $namespace}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: schedcore-leases, namespace: $namespace}
rules:
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [schedcore-scheduler], verbs: [get, update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: schedcore-leases, namespace: $namespace}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: schedcore-leases}
subjects: [{kind: ServiceAccount, name: schedcore, namespace: $namespace}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: schedcore-kube-scheduler}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:kube-scheduler"}
subjects: [{kind: ServiceAccount, name: schedcore, namespace: $namespace}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: schedcore-volume-scheduler}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:volume-scheduler"}
subjects: [{kind: ServiceAccount, name: schedcore, namespace: $namespace}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: schedcore-authentication-reader, namespace: kube-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: extension-apiserver-authentication-reader}
subjects: [{kind: ServiceAccount, name: schedcore, namespace: $namespace}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: schedcore-scheduler, namespace: $namespace}
data:
  config.yaml: |
    apiVersion: kubescheduler.config.k8s.io/v1
    kind: KubeSchedulerConfiguration
    percentageOfNodesToScore: 100
    profiles:
      - schedulerName: schedcore
    extenders:
      - urlPrefix: http://127.0.0.1:8897/k8s
        filterVerb: predicates
        prioritizeVerb: priorities
        preemptVerb: preempt
        bindVerb: bind
        weight: 1
        nodeCacheCapable: true
    leaderElection:
      leaderElect: true
      resourceName: schedcore-scheduler
      resourceNamespace: "$namespace"
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: schedcore, namespace: $namespace}
spec:
  replicas: 2
  selector: {matchLabels: &labels {app.kubernetes.io/name: schedcore}}
  template:
    metadata: {labels: *labels}
    spec:
      serviceAccountName: schedcore
      securityContext: {runAsNonRoot: true, runAsUser: 65532, seccompProfile: {type: RuntimeDefault}}
      topologySpreadConstraints:
        - {maxSkew: 1, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: ScheduleAnyway, labelSelector: {matchLabels: *labels}}
      volumes: [{name: config, configMap: {name: schedcore-scheduler}}]
      containers:
        - name: kube-scheduler
          image: $scheduler_image
          command: [kube-scheduler, --config=/etc/schedcore/config.yaml]
          volumeMounts: [{name: config, mountPath: /etc/schedcore, readOnly: true}]
          livenessProbe: {httpGet: {scheme: HTTPS, port: 10259, path: /livez}, initialDelaySeconds: 15}
          resources: &resources {requests: {cpu: 100m, memory: 128Mi}}
          securityContext: &confined {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
        - name: extender
          image: $image
          args:
            - extender
            - --listen=127.0.0.1:8897
            - --health-listen=0.0.0.0:8898
            - --log-format=json
          ports: [{name: metrics, containerPort: 8898}]
          livenessProbe: {httpGet: {port: metrics, path: /healthz}, initialDelaySeconds: 15, timeoutSeconds: 5}
          readinessProbe: {httpGet: {port: metrics, path: /readyz}, timeoutSeconds: 5}
          resources: *resources
          securityContext: *confined
