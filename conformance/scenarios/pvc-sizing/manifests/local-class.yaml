apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: csi-yunion}
provisioner: local.schedcore.dev
volumeBindingMode: WaitForFirstConsumer
