"""Every target, by the name that `--target` takes."""

from conformance.targets.fake import FakeTarget
from conformance.targets.kind.target import KindTarget
from conformance.targets.local import LocalTarget
from conformance.targets.target import Target

TARGETS: dict[str, type[Target]] = {"fake": FakeTarget, "local": LocalTarget, "kind": KindTarget}
