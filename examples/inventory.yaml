apiVersion: schedcore.dev/v1alpha1
kind: Network
metadata: {name: vlan-10}
spec: {id: net-3f1c, startIP: 192.0.2.10, endIP: 192.0.2.20, reservedIPs: [192.0.2.10]}
---
apiVersion: schedcore.dev/v1alpha1
kind: Host
metadata: {name: node-1}
spec:
  networks: [vlan-10]
  storages: [{name: ssd, type: local, capacity: 100Gi, overcommit: 1.5, used: 20Gi}]
