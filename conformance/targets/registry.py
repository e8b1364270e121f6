"""Every target, by the name that `--target` takes."""

from conformance.targets.fake import FakeTarget
from conformance.targets.kind.target import KindTarget
from conformance.targets.local import LocalTarget
from conformance.targets.target import Target
from schedcore.errors import InputError

TARGETS: dict[str, type[Target]] = {"fake": FakeTarget, "local": LocalTarget, "kind": KindTarget}


def check_workers(target: str, workers: int) -> None:
    """Raises InputError if the target cannot serve so many processes."""
    if workers > 1 and TARGETS[target].is_serial:
        raise InputError(f"-n {workers} has no meaning on {target}, where scenarios run one at a time")
