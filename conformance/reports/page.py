"""One HTML page that needs nothing else. It is built as a tree, so no text can become markup."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from xml.etree.ElementTree import Element, tostring

from conformance.reports.matrix import Column, Matrix
from conformance.reports.results import PROFILES, Result, Status, by_family, printable, totals
from conformance.runner.failures import Failure, NodePods

_STYLE = Path(__file__).with_name("page.css")
_POLICY = "default-src 'none'; style-src 'unsafe-inline'"


def _tag(spec: str, *children: "Element | str | None", **attributes: str) -> Element:
    """`spec` is a tag with its classes, such as `span.mark.passed`."""
    name, *classes = spec.split(".")
    element = Element(name, {key.replace("_", "-"): value for key, value in attributes.items()})
    if classes:
        element.set("class", " ".join(classes))
    for child in children:
        if isinstance(child, Element):
            element.append(child)
        elif child and len(element):
            element[-1].tail = (element[-1].tail or "") + printable(child)
        elif child:
            element.text = (element.text or "") + printable(child)
    return element


def render(matrix: Matrix) -> bytes:
    title = f"Conformance of {' and '.join(matrix.subjects)}"
    head = _tag(
        "head",
        _tag("meta", charset="utf-8"),
        _tag("meta", http_equiv="Content-Security-Policy", content=_POLICY),
        _tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        _tag("title", title),
        _tag("style", _STYLE.read_text(encoding="utf-8")),
    )
    page = _tag("html", head, _tag("body", _tag("h1", title), *_sections(matrix)), lang="en")
    return b"<!doctype html>\n" + tostring(page, encoding="unicode", method="html").encode()


def _sections(matrix: Matrix) -> Iterator[Element]:
    anchors = {(column.title, result.name): f"fault-{n}" for n, (column, result) in enumerate(matrix.faults, start=1)}
    yield _tag("p.soft", "A verdict is on the selected scenarios. Unless they are the whole profile, it says how many.")
    yield _table(["Target", "Kubernetes", *PROFILES], map(_verdicts, matrix.columns))
    if matrix.disagreements:
        yield _tag("h2", "Disagreements")
        yield _tag("ul", *(_tag("li", _tag("b", name), f" {where}") for name, where in matrix.disagreements.items()))
    yield _tag("h2", "Scenarios")
    yield _table(["Scenario", "Profile", *(column.title for column in matrix.columns)], _rows(matrix, anchors))
    if anchors:
        yield _tag("h2", "Failures")
    for column, result in matrix.faults:
        heading = _tag("h3", f"{result.name} on {column.title} ", _mark(result.status))
        details = _failure(result.failure) if result.failure else [_tag("pre", result.message)]
        yield _tag("article", heading, _tag("p.soft", result.purpose), *details, id=anchors[column.title, result.name])


def _table(titles: Iterable[str], rows: Iterable[Element]) -> Element:
    head = _tag("thead", _tag("tr", *(_tag("th", title, scope="col") for title in titles)))
    return _tag("div.wide", _tag("table", head, _tag("tbody", *rows)))


def _mark(state: str, *label: Element | str) -> Element:
    return _tag(f"span.mark.{state.replace(' ', '-').replace('.', '')}", *(label or [state]))


def _verdicts(column: Column) -> Element:
    notes = [min(run.started for run in column.runs), f"{sum(run.seconds for run in column.runs):.1f} s"]
    notes += [f"no report of shard {', '.join(column.missing_shards)}"] if column.missing_shards else []
    cells = (
        _tag(
            "td",
            _mark(column.verdict(each), column.stated_verdict(each)),
            _tag("small", totals(column.of_profile(each))),
        )
        for each in PROFILES
    )
    title = _tag("th", column.title, _tag("small", ", ".join(notes)), scope="row")
    return _tag("tr", title, _tag("td", column.kubernetes or "unknown"), *cells)


def _rows(matrix: Matrix, anchors: dict[tuple[str, str], str]) -> Iterator[Element]:
    def cell(column: Column, result: Result | None) -> Element:
        if result is None:
            return _tag("td.soft", "not run")
        if result.is_bad:
            return _tag(
                "td", _mark(result.status, _tag("a", result.status, href=f"#{anchors[column.title, result.name]}"))
            )
        return _tag(
            "td", _mark(result.status), _tag("small", result.message) if result.status is Status.SKIPPED else None
        )

    for family, members in by_family({result.name: result for result in matrix.results}.values()).items():
        yield _tag("tr.family", _tag("th", family, colspan=str(2 + len(matrix.columns)), scope="rowgroup"))
        for each in members:
            name = _tag("th", each.name.partition("/")[2], _tag("small", each.purpose), scope="row")
            cells = (cell(column, column.results.get(each.name)) for column in matrix.columns)
            yield _tag(
                "tr.disputed" if each.name in matrix.disagreements else "tr", name, _tag("td", each.profile), *cells
            )


def _failure(failure: Failure) -> Iterator[Element]:
    yield _tag("h4", "Steps")
    steps, state = _tag("ol"), "passed"
    for title in failure.steps:
        state = "failed" if title == failure.step else "not reached" if state != "passed" else state
        steps.append(_tag("li", _mark(state, f"{title}: {state}")))
    yield steps
    yield _tag("h4", failure.place)
    yield _tag("pre.expected", f"- expected  {failure.expected}")
    yield _tag("pre.found", f"+ found     {failure.found}")
    for title, rows in filter(lambda entry: entry[1], failure.evidence.items()):
        yield _tag("h4", title[:1].upper() + title[1:])
        yield _tag(
            "table", *(_tag("tr", _tag("th", name, scope="row"), _tag("td", text)) for name, text in rows.items())
        )
    for cluster in dict.fromkeys(seat.cluster for seat in failure.seats):
        yield _tag("h4", "Pods on nodes" + (f" in {cluster}" if cluster else ""))
        yield _tag("div.nodes", *(_node(seat) for seat in failure.seats if seat.cluster == cluster))
    for title, text in failure.output.items():
        yield _tag("h4", f"The output of {title}")
        yield _tag("pre", text or "(none)")
    if failure.logs:
        yield _tag("h4", f"The clusters' logs are in {failure.logs}")


def _node(seat: NodePods) -> Element:
    pods = [_mark(state, name, _tag("small", state)) for name, state in seat.pods.items()] or [_tag("small", "no pods")]
    return _tag("div.node" if seat.node else "div.node.none", _tag("b", seat.node or "on no node"), *pods)
