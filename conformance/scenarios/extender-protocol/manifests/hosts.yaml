# For an extender that reads the inventory: with these, it passes some nodes and refuses others.
apiVersion: v1
kind: List
items:
  - {apiVersion: schedcore.dev/v1alpha1, kind: Host, metadata: {name: node-a}, spec: {}}
  - {apiVersion: schedcore.dev/v1alpha1, kind: Host, metadata: {name: node-b}, spec: {enabled: false}}
  - {apiVersion: schedcore.dev/v1alpha1, kind: Host, metadata: {name: node-c}, spec: {}}
