# etcd's data is thrown away, so it need not reach the disk.
spec:
  containers:
    - name: etcd
      env: [{name: ETCD_UNSAFE_NO_FSYNC, value: "true"}]
