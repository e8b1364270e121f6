"""What an operator can choose about the rules."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    network_annotation: str = "cni.yunion.io/network"
    ip_annotation: str = "cni.yunion.io/ip"
    storage_class: str = "csi-yunion"
    scoring: str = "spread"
    """Or `pack`, which prefers the host that has least left."""
    max_volumes: int = 0
    """If positive, it replaces the usual limit of each type of disk."""
