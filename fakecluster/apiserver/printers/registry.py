"""The columns of each built-in resource."""

from collections.abc import Sequence

from fakecluster.apiserver.printers import cluster, control, networking, pods, storage, workloads
from fakecluster.apiserver.printers.column import CREATED_AT, NAME, Column
from schedcore.model.objects import Obj

_COLUMNS = cluster.COLUMNS | control.COLUMNS | networking.COLUMNS | pods.COLUMNS | storage.COLUMNS | workloads.COLUMNS


def columns_of(resource_name: str) -> Sequence[Column]:
    return _COLUMNS.get(resource_name, (NAME, CREATED_AT))


def row_conditions(resource_name: str, obj: Obj) -> list[Obj]:
    return pods.row_conditions(obj) if resource_name == "pods" else []
