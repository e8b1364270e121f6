"""The names by which pods and claims ask for inventory."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    network_annotation: str = "cni.yunion.io/network"
    ip_annotation: str = "cni.yunion.io/ip"
    storage_class: str = "csi-yunion"
