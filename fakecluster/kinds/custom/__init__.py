"""CustomResourceDefinitions, and the resources that they define."""

from fakecluster.kinds.custom.definition import Definition
from fakecluster.kinds.kind import Kind

KINDS: dict[str, Kind] = {"customresourcedefinitions.apiextensions.k8s.io": Definition()}
