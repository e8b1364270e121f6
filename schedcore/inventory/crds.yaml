apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: hosts.schedcore.dev
spec:
  group: schedcore.dev
  scope: Cluster
  names: {kind: Host, plural: hosts, singular: host}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          description: The machine behind the node of the same name, and its use outside Kubernetes.
          type: object
          properties:
            spec:
              type: object
              properties:
                status: {type: string, default: running}
                enabled: {type: boolean, default: true}
                online: {type: boolean, default: true}
                maintenance: {type: boolean, default: false}
                networks:
                  description: Names of Network objects, in the order in which they are tried.
                  type: array
                  items: {type: string}
                storages:
                  type: array
                  items:
                    type: object
                    required: [capacity]
                    properties:
                      name: {type: string}
                      type:
                        description: Only the type "local" counts for local volumes.
                        type: string
                        default: local
                      capacity: {x-kubernetes-int-or-string: true}
                      overcommit: {type: number, default: 1}
                      used:
                        description: Space taken outside Kubernetes.
                        x-kubernetes-int-or-string: true
                        default: 0
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: networks.schedcore.dev
spec:
  group: schedcore.dev
  scope: Cluster
  names: {kind: Network, plural: networks, singular: network}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          description: One pool of IPv4 or IPv6 addresses, shared by every host that names it.
          type: object
          required: [spec]
          properties:
            spec:
              description: Give either cidr, or both startIP and endIP.
              type: object
              properties:
                id:
                  description: A second name by which pods may ask for the network.
                  type: string
                cidr: {type: string}
                startIP: {type: string}
                endIP: {type: string}
                reservedIPs:
                  description: Addresses in use outside Kubernetes.
                  type: array
                  items: {type: string}
