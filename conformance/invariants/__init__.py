"""What must hold in any history, whatever its steps.

The checks are pure functions of listed objects. They are written from the documented rules and import nothing of
schedcore or the fake, so a fault there cannot hide itself. Where the rules leave an answer open, they accept both.
"""

from typing import NamedTuple


class Invariant(NamedTuple):
    role: str
    """The kind of subject that it judges."""
    sentence: str
    needs_bind: bool = False
    is_core: bool = True
    is_awaited: bool = False
    """Whether it may be broken for a while, so that only a time-out shows a fault."""


INVARIANTS = {
    "unique-addresses": Invariant("extender", "no address is held twice", is_core=False),
    "wishes-met": Invariant("extender", "a pod is only where its wishes are met"),
    "no-overfilled-pool": Invariant("extender", "no volume is asked of a host that has no room", is_core=False),
    "no-stranded-pod": Invariant(
        "extender", "no pod gets a volume on a host that cannot take the rest of it", needs_bind=True, is_core=False
    ),
    "no-needless-wait": Invariant("extender", "no pod that fits waits after it is tried again", is_awaited=True),
    "prompt-retries": Invariant("extender", "no pod waits that fits", needs_bind=True, is_core=False, is_awaited=True),
    "running-replicas-stay": Invariant("descheduler", "no running replica is taken"),
    "stuck-replicas-go": Invariant("descheduler", "stuck replicas are taken"),
    "only-counts-change": Invariant("descheduler", "a sweep changes only the counts of eligible bindings"),
    "sweeps-rest": Invariant("descheduler", "sweeps come to rest"),
    "stuck-count": Invariant("estimator", "the estimator counts just the stuck replicas", is_awaited=True),
    "room-count": Invariant("estimator", "the estimator counts just the replicas that have room", is_awaited=True),
}
BY_SENTENCE = {each.sentence: name for name, each in INVARIANTS.items()}


class Violation(NamedTuple):
    invariant: str
    found: str
