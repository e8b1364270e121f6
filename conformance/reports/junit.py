"""JUnit XML, with a suite for each family."""

from collections.abc import Sequence
from xml.etree import ElementTree

from conformance.reports.results import Result, Status, by_family, printable, tally

_ELEMENTS = {Status.FAILED: "failure", Status.ERROR: "error", Status.SKIPPED: "skipped"}


def render(results: Sequence[Result], target: str) -> bytes:
    root = ElementTree.Element("testsuites", {"name": f"conformance on {target}", **_totals(results)})
    for family, members in by_family(results).items():
        suite = ElementTree.SubElement(root, "testsuite", {"name": printable(family), **_totals(members)})
        for result in members:
            scenario, message = result.scenario, printable(result.message)
            names = {"classname": family, "name": scenario.name, "file": scenario.source.place.source}
            attributes = {key: printable(value) for key, value in names.items()}
            case = ElementTree.SubElement(suite, "testcase", attributes, time=f"{result.seconds:.3f}")
            if result.status in _ELEMENTS:
                element = ElementTree.SubElement(case, _ELEMENTS[result.status], message=message.partition("\n")[0])
                element.text = message
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, encoding="utf-8", xml_declaration=True))


def _totals(results: Sequence[Result]) -> dict[str, str]:
    counts = tally(results)
    return {
        "tests": str(len(results)),
        "failures": str(counts[Status.FAILED]),
        "errors": str(counts[Status.ERROR]),
        "skipped": str(counts[Status.SKIPPED]),
        "time": f"{sum(result.seconds for result in results):.3f}",
    }
