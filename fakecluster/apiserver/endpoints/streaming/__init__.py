"""The routes into a container: exec, attach and port-forward. As `k8s.io/kubelet/pkg/cri/streaming`."""
