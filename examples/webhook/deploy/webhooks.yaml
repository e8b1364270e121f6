# In production, cert-manager issues the operator's certificate and fills in each caBundle.
apiVersion: v1
kind: Service
metadata: {name: webhook, namespace: caches}
spec:
  selector: {app: cache-operator}
  ports: [{port: 443, targetPort: 9443}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: cache-operator}
webhooks:
  - name: caches.example.com
    clientConfig: {service: {namespace: caches, name: webhook, path: /default}}
    rules: [{apiGroups: [example.com], apiVersions: [v1], resources: [caches], operations: [CREATE]}]
    sideEffects: None
    admissionReviewVersions: [v1]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: cache-operator}
webhooks:
  - name: caches.example.com
    clientConfig: {service: {namespace: caches, name: webhook, path: /check}}
    rules: [{apiGroups: [example.com], apiVersions: [v1], resources: [caches], operations: [CREATE, UPDATE]}]
    sideEffects: None
    admissionReviewVersions: [v1]
