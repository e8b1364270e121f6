"""One HTML page that needs nothing else."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from xml.etree.ElementTree import Element, tostring

from conformance.reports import timeline
from conformance.reports.markup import mark, tag
from conformance.reports.matrix import Column, Matrix
from conformance.reports.results import PROFILES, Result, by_family, totals
from conformance.runner.failures import Failure

_STYLE = Path(__file__).with_name("page.css")
_POLICY = "default-src 'none'; style-src 'unsafe-inline'"


def render(matrix: Matrix) -> bytes:
    title = f"Conformance of {' and '.join(matrix.subjects)}"
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=_POLICY),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", title),
        tag("style", _STYLE.read_text(encoding="utf-8")),
    )
    page = tag("html", head, tag("body", tag("h1", title), *_sections(matrix)), lang="en")
    return b"<!doctype html>\n" + tostring(page, encoding="unicode", method="html").encode()


def _sections(matrix: Matrix) -> Iterator[Element]:
    anchors = {(column.title, result.name): f"fault-{n}" for n, (column, result) in enumerate(matrix.faults, start=1)}
    yield tag("p.soft", "A verdict is on the selected scenarios. Unless they are the whole profile, it says how many.")
    yield _table(["Target", "Kubernetes", *PROFILES], map(_verdicts, matrix.columns))
    if matrix.disagreements:
        yield tag("h2", "Disagreements")
        yield tag("ul", *(tag("li", tag("b", name), f" {where}") for name, where in matrix.disagreements.items()))
    yield tag("h2", "Scenarios")
    yield _table(["Scenario", "Profile", *(column.title for column in matrix.columns)], _rows(matrix, anchors))
    if anchors:
        yield tag("h2", "Failures")
    for column, result in matrix.faults:
        heading = tag("h3", f"{result.name} on {column.title} ", mark(result.status))
        details = _failure(result.failure) if result.failure else [tag("pre", result.message)]
        yield tag("article", heading, tag("p.soft", result.purpose), *details, id=anchors[column.title, result.name])


def _table(titles: Iterable[str], rows: Iterable[Element]) -> Element:
    head = tag("thead", tag("tr", *(tag("th", title, scope="col") for title in titles)))
    return tag("div.wide", tag("table", head, tag("tbody", *rows)))


def _verdicts(column: Column) -> Element:
    notes = [min(run.started for run in column.runs), f"{sum(run.seconds for run in column.runs):.1f} s"]
    notes += [f"no report of shard {', '.join(column.missing_shards)}"] if column.missing_shards else []
    cells = (
        tag(
            "td",
            mark(column.verdict(each), column.stated_verdict(each)),
            tag("small", totals(column.of_profile(each))),
        )
        for each in PROFILES
    )
    title = tag("th", column.title, tag("small", ", ".join(notes)), scope="row")
    return tag("tr", title, tag("td", column.kubernetes or "unknown"), *cells)


def _rows(matrix: Matrix, anchors: dict[tuple[str, str], str]) -> Iterator[Element]:
    def cell(column: Column, result: Result | None) -> Element:
        if result is None:
            return tag("td.soft", "not run")
        if result.is_bad:
            return tag(
                "td", mark(result.status, tag("a", result.status, href=f"#{anchors[column.title, result.name]}"))
            )
        return tag("td", mark(result.status), None if result.was_run else tag("small", result.reason))

    for family, members in by_family({result.name: result for result in matrix.results}.values()).items():
        yield tag("tr.family", tag("th", family, colspan=str(2 + len(matrix.columns)), scope="rowgroup"))
        for each in members:
            name = tag("th", each.name.partition("/")[2], tag("small", each.purpose), scope="row")
            cells = (cell(column, column.results.get(each.name)) for column in matrix.columns)
            yield tag(
                "tr.disputed" if each.name in matrix.disagreements else "tr", name, tag("td", each.profile), *cells
            )


def _failure(failure: Failure) -> Iterator[Element]:
    yield tag("h4", failure.place)
    yield tag("pre.expected", f"- expected  {failure.expected}")
    yield tag("pre.found", f"+ found     {failure.found}")
    for title, rows in filter(lambda entry: entry[1], failure.evidence.items()):
        yield tag("h4", title[:1].upper() + title[1:])
        yield tag("table", *(tag("tr", tag("th", name, scope="row"), tag("td", text)) for name, text in rows.items()))
    yield tag("h4", "Timeline")
    yield timeline.render(failure)
    for title, text in failure.output.items():
        yield tag("h4", f"The output of {title}")
        yield tag("pre", text or "(none)")
    if failure.logs:
        yield tag("h4", f"The clusters' logs are in {failure.logs}")
