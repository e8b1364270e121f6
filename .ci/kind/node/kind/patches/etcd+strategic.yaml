# etcd 3.4 has neither /livez nor /readyz. Its data is thrown away, so it need not reach the disk.
spec:
  containers:
    - name: etcd
      env: [{name: ETCD_UNSAFE_NO_FSYNC, value: "true"}]
      livenessProbe: {httpGet: {path: /health}}
      readinessProbe: {httpGet: {path: /health}}
      startupProbe: {httpGet: {path: /health}}
