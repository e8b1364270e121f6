"""What the scheduler makes of one pod, node by node."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class NodeVerdict:
    refused_by: str = ""
    """The first plugin that refused the node, or the URL of an extender. Empty if the pod fits."""
    reasons: tuple[str, ...] = ()
    scores: dict[str, int] = field(default_factory=dict)
    """By plugin or extender, times its weight. A plugin with no opinion on the pod is absent."""

    @property
    def fits(self) -> bool:
        return not self.refused_by

    @property
    def total(self) -> int:
        return sum(self.scores.values())

    def __str__(self) -> str:
        if not self.fits:
            return f"refused by {self.refused_by}: {', '.join(self.reasons) or 'no reason given'}"
        parts = ", ".join(f"{name} {score}" for name, score in self.scores.items())
        return f"fits, score {self.total}" + (f" ({parts})" if parts else "")


@dataclass(frozen=True)
class Explanation:
    pod: str
    """As `namespace/name`."""
    nodes: dict[str, NodeVerdict]
    message: str = ""
    """The FailedScheduling text. Empty if some node fits."""
    held: str = ""
    """Why the scheduler would not try the pod at all, such as a gate. The nodes are judged all the same."""
    nominated_node: str = ""
    victims: tuple[str, ...] = ()
    """The pods that preemption would delete from the nominated node."""

    @property
    def feasible(self) -> list[str]:
        """The nodes that fit, highest total first."""
        fitting = (name for name, verdict in self.nodes.items() if verdict.fits)
        return sorted(fitting, key=lambda name: -self.nodes[name].total)

    def __str__(self) -> str:
        feasible = self.feasible
        lines = [f"{self.pod}: {self.message or f'{len(feasible)}/{len(self.nodes)} nodes are available.'}"]
        if self.held:
            lines.append(f"It is held back: {self.held}.")
        if self.victims:
            lines.append(f"It would preempt {', '.join(self.victims)} on {self.nominated_node}.")
        names = feasible + [name for name, verdict in self.nodes.items() if not verdict.fits]
        width = max(map(len, names), default=0)
        return "\n".join([*lines, *(f"  {name:{width}}  {self.nodes[name]}" for name in names)])
