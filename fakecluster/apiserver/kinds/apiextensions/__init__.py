"""The API group apiextensions.k8s.io: CustomResourceDefinitions (CRDs), and the resources that they define."""
