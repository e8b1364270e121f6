from schedcore import FITS, unresolvable


def prepare(pod, state):
    """Runs once for each pod, and gives a verdict for all nodes or a function that judges one."""
    rack = pod["metadata"].get("annotations", {}).get("example.com/rack")
    if not rack:
        return FITS
    return lambda node: FITS if node.labels.get("rack") == rack else unresolvable(f"not in rack {rack}")
