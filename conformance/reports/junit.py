"""JUnit XML, with a suite for each family on each target."""

from collections.abc import Sequence
from xml.etree import ElementTree

from conformance.reports.matrix import Column, Matrix
from conformance.reports.results import PROFILES, Result, Status, by_family, printable, tally

_ELEMENTS = {
    Status.FAILED: "failure",
    Status.ERROR: "error",
    Status.SKIPPED: "skipped",
    Status.NOT_APPLICABLE: "skipped",
}


def render(matrix: Matrix) -> bytes:
    title = printable(f"conformance on {', '.join(column.title for column in matrix.columns)}")
    root = ElementTree.Element("testsuites", {"name": title, **_totals(matrix.results)})
    for column in matrix.columns:
        for family, members in by_family(column.results.values()).items():
            name = printable(family if len(matrix.columns) == 1 else f"{family} ({column.title})")
            suite = ElementTree.SubElement(root, "testsuite", {"name": name, **_totals(members)})
            suite.append(_properties(column))
            suite.extend(_case(name, result) for result in members)
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, encoding="utf-8", xml_declaration=True))


def _properties(column: Column) -> ElementTree.Element:
    values = {"kubernetes": column.kubernetes or "unknown"} | {each: column.stated_verdict(each) for each in PROFILES}
    properties = ElementTree.Element("properties")
    for name, value in values.items():
        ElementTree.SubElement(properties, "property", name=name, value=printable(value))
    return properties


def _case(suite: str, result: Result) -> ElementTree.Element:
    names = {"classname": suite, "name": printable(result.name), "file": printable(result.file)}
    case, message = ElementTree.Element("testcase", names, time=f"{result.seconds:.3f}"), printable(result.message)
    if result.status in _ELEMENTS:
        ElementTree.SubElement(case, _ELEMENTS[result.status], message=message.partition("\n")[0]).text = message
    return case


def _totals(results: Sequence[Result]) -> dict[str, str]:
    counts = tally(results)
    return {
        "tests": str(len(results)),
        "failures": str(counts[Status.FAILED]),
        "errors": str(counts[Status.ERROR]),
        "skipped": str(sum(not result.was_run for result in results)),
        "time": f"{sum(result.seconds for result in results):.3f}",
    }
