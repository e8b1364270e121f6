# kind wants some object here. The entrypoint sets up the pod network.
apiVersion: v1
kind: ConfigMap
metadata: {name: static-pod-network, namespace: kube-system}
