"""Reports, shards and merging."""

import json
import re
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt
from msgspec import UNSET

from conformance.reports import markdown, page, record
from conformance.reports.matrix import Matrix
from conformance.reports.results import Result, Run, Status
from conformance.runner.failures import Call, Failure, Moment, NodePods
from conformance.scenario.selection import select
from tests.support.commands import run

STORED = Path(__file__).with_name("report-v1.json")
FORMATS = ("json", "junit", "markdown", "html")
HOSTILE = '</style><script>alert(1)</script><img src=x> "|`` ``` [a](b) @c **d** \x1b[2J\u202e\n# e'


def a_run(target="fake", shard=(1, 1), subject="schedcore", kubernetes=UNSET, omitted=None, **statuses):
    """`omitted` has a letter for each scenario."""
    results = [Result(f"f/{name}", "core", "", "", Status(status), "why", 0) for name, status in statuses.items()]
    left = UNSET if omitted is None else {"core": [f"f/{name}" for name in omitted], "hardened": []}
    return Run(target, subject, "2026-01-01T00:00:00Z", 1, results, shard, kubernetes, left)


def written(tmp_path, *runs):
    paths = [tmp_path / f"{number}.json" for number in range(len(runs))]
    for path, each in zip(paths, runs, strict=True):
        path.write_bytes(record.render(Matrix([each])))
    return paths


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = set(), [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.text += data


@pytest.mark.parametrize(
    ("runs", "verdict"),
    [
        ([a_run(a="passed", b="passed")], "passed"),
        ([a_run(a="passed", b="skipped")], "incomplete"),
        ([a_run(a="passed", b="error")], "incomplete"),
        ([a_run(a="skipped")], "untested"),
        ([a_run(a="passed", b="not applicable")], "passed"),
        ([a_run(a="passed", b="not applicable", c="skipped")], "incomplete"),
        ([a_run(a="not applicable")], "untested"),
        ([a_run(a="passed", b="failed", c="skipped")], "failed"),
        ([a_run(a="passed", shard=(1, 2))], "incomplete"),
        ([a_run(a="passed", shard=(1, 2)), a_run(b="passed", shard=(2, 2))], "passed"),
        ([a_run(a="failed"), a_run(a="passed")], "failed"),
    ],
)
def test_the_verdict(runs, verdict):
    (column,) = Matrix(runs).columns
    assert (column.verdict("core"), column.verdict("hardened")) == (verdict, "untested")


@pytest.mark.parametrize(
    ("runs", "stated"),
    [
        ([a_run(a="passed", b="passed", omitted="")], "passed"),
        ([a_run(a="passed", omitted="bc")], "1 of 3 run, passed"),
        ([a_run(a="passed", b="not applicable", omitted="")], "passed"),
        ([a_run(a="passed", b="not applicable", omitted="c")], "1 of 2 run, passed"),
        ([a_run(a="failed", omitted="bc")], "1 of 3 run, failed"),
        ([a_run(a="passed", b="skipped", omitted="")], "1 of 2 run, incomplete"),
        ([a_run(a="skipped", omitted="b")], "untested"),
        ([a_run(a="passed", omitted="b", shard=(1, 2))], "1 of 2 run, incomplete"),
        ([a_run(a="passed", omitted="bc"), a_run(b="passed", omitted="ac")], "2 of 3 run, passed"),
        ([a_run(a="passed", omitted="b"), a_run(a="passed", omitted="b")], "1 of 2 run, passed"),
        ([a_run(a="passed", omitted="b"), a_run(b="passed", omitted="a")], "passed"),
        ([a_run(own="passed", omitted="ab"), a_run(a="passed", omitted="b")], "2 of 3 run, passed"),
        ([a_run(a="passed")], "1 of an unknown number run, passed"),
        ([a_run(a="passed"), a_run(b="passed", omitted="ac")], "2 of 3 run, passed"),
    ],
)
def test_a_verdict_on_part_of_a_profile_says_how_much(runs, stated):
    assert Matrix(runs).columns[0].stated_verdict("core") == stated


def test_every_format_states_the_version_and_the_part(tmp_path, invoke):
    runs = a_run(a="passed", omitted="bc", kubernetes="v1.33.1"), a_run(b="passed", omitted="ac")
    result = invoke("merge", *written(tmp_path, *runs), *(f"--{name}={name}.out" for name in FORMATS))
    assert "core: passed" not in result.stdout
    for text in (result.stdout, Path("markdown.out").read_text(), Page(Path("html.out").read_text()).text):
        assert "2 of 3 run, passed" in text
        assert "v1.33.1" in text
    properties = {each.get("name"): each.get("value") for each in ElementTree.parse("junit.out").iter("property")}
    assert properties == {"kubernetes": "v1.33.1", "core": "2 of 3 run, passed", "hardened": "untested"}
    (verdicts,) = json.loads(Path("json.out").read_text())["verdicts"]
    assert (verdicts["kubernetes"], verdicts["coverage"]["core"]) == ("v1.33.1", {"run": 2, "total": 3})
    assert record.read(Path("json.out")) == list(runs)


def test_two_versions_of_a_target_are_two_columns():
    matrix = Matrix([a_run("kind", kubernetes="v1.34.3", a="passed"), a_run("kind", kubernetes="v1.35.0", a="failed")])
    assert [(column.title, column.verdict("core")) for column in matrix.columns] == [
        ("kind v1.34.3", "passed"),
        ("kind v1.35.0", "failed"),
    ]
    assert matrix.disagreements == {"f/a": "passed on kind v1.34.3 and failed on kind v1.35.0"}


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("unwritable", FORMATS)
def test_a_file_that_cannot_be_written_does_not_drop_the_others(invoke, unwritable):
    paths = {name: "/dev/full" if name == unwritable else name for name in FORMATS}
    result = invoke("merge", STORED, *(f"--{name}={path}" for name, path in paths.items()))
    assert (result.exit_code, result.stderr) == (2, "Error: /dev/full: cannot write it: No space left on device\n")
    assert "1 failed" in result.stdout
    assert {path.name for path in Path().iterdir() if path.stat().st_size} == set(FORMATS) - {unwritable}


@pytest.mark.slow
def test_shards_cover_the_selection_once_and_merge(tmp_path, invoke):
    names = [f"network-ip/{name}" for name in ("by-name", "by-id", "cidr")]
    for index in (1, 2):
        assert (
            run("conformance", "run", *names, f"--shard={index}/2", f"--json={index}.json", cwd=tmp_path).returncode
            == 0
        )
    lone = invoke("merge", "1.json")
    assert (lone.exit_code, lone.stderr) == (2, "Error: fake: no report of shard 2/2\n")
    whole = invoke("merge", "1.json", "2.json", "1.json", "--json=all.json")
    assert whole.exit_code == 0
    core, hardened = (len(select([], profile)) for profile in ("core", "hardened"))
    assert f"core: 2 of {core} run, passed; hardened: 1 of {hardened} run, passed" in whole.stdout
    assert whole.stdout.endswith(", with Kubernetes v1.34.3\n")
    runs = record.read(tmp_path / "all.json")
    assert [[result.name for result in each.results] for each in runs] == [names[1:], names[:1]]


def test_a_disagreement_is_shown_in_every_report(tmp_path, invoke):
    runs = a_run(a="passed", b="passed"), a_run("kind", a="failed", b="skipped"), a_run(subject="other", b="failed")
    formats = [f"--{name}={name}.out" for name in FORMATS]
    result = invoke("merge", *written(tmp_path, *runs), *formats)
    assert result.exit_code == 1
    assert json.loads(Path("json.out").read_text())["disagreements"] == {"f/a": "passed on fake and failed on kind"}
    for text in (result.stdout, Path("markdown.out").read_text(), Page(Path("html.out").read_text()).text):
        assert "f/a passed on fake and failed on kind" in text
    suites = ElementTree.parse("junit.out").getroot()
    assert [(suite.get("name"), suite.get("failures")) for suite in suites] == [
        ("f (schedcore on fake)", "0"),
        ("f (schedcore on kind)", "1"),
        ("f (other on fake)", "1"),
    ]


def test_a_report_of_version_1_opens_whole():
    runs = record.read(STORED)
    assert json.loads(record.render(Matrix(runs))) == json.loads(STORED.read_text())


def test_the_page_shows_a_failure_and_a_skip():
    text = Page(page.render(Matrix(record.read(STORED))).decode()).text
    for part in (
        "needs bind, which the subject lacks",
        "setting up: passed",
        "step 2 (schedule): failed",
        "- expected  pod default/second is refused and stays pending",
        "+ found     it is on node-a",
        "node-asecond readynode-bfirst ready",
    ):
        assert part in text


def test_users_text_stays_text():
    h = HOSTILE
    seats = [NodePods(h, h, {h: h})]
    failure = Failure(
        h, h, h, h, [h], {h: {h: h}}, {h: h}, seats, h, [Moment(h, h, [Call(0, h, h, h, True)], 0, seats)]
    )
    results = [Result(h, "core", h, h, status, h, 0, failure) for status in (Status.FAILED, Status.PASSED)]
    matrix = Matrix([Run(h, h, h, 0, [*results, Result(f"{h}2", "core", h, h, Status.SKIPPED, h, 0)], kubernetes=h)])
    html, summary = page.render(matrix).decode(), markdown.render(matrix).decode()
    shown, rendered = Page(html), Page(MarkdownIt("gfm-like", {"linkify": False}).render(summary))
    assert not shown.tags & {"script", "img", "link"}
    assert {name for name, _ in shown.attributes} >= {"href"}
    assert all(re.fullmatch(r"#fault-\d+", value) for name, value in shown.attributes if name == "href")
    assert rendered.tags == {
        "h2",
        "h3",
        "table",
        "thead",
        "tbody",
        "tr",
        "th",
        "td",
        "strong",
        "ul",
        "li",
        "pre",
        "code",
    }
    for each in (shown, rendered):
        assert "<script>alert(1)</script>" in each.text
        assert not {"\x1b", "\u202e"} & set(each.text)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "report.json: cannot read it: No such file"),
        ("{\n,", "report.json:2: broken JSON"),
        ("[" * 100_000, "report.json: not a usable report"),
        ("[]", "report.json: not a report of `conformance run --json`"),
        ('{"kind": "ConformanceReport", "version": 2}', "reads reports of version 1, not 2"),
        ('{"kind": "ConformanceReport", "version": 1, "runs": []}', "the report holds no result"),
        (STORED.read_text().replace('"skipped"', '"fine"'), "at `$.runs[0].results["),
    ],
    ids=range(7),
)
def test_a_bad_report_is_refused_and_nothing_is_written(invoke, content, message):
    if content:
        Path("report.json").write_text(content)
    result = invoke("merge", STORED, "report.json", "--html=page.html")
    assert (result.exit_code, result.stdout, Path("page.html").exists()) == (2, "", False)
    assert message in result.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--shard=0/2"], "is not I/N"),
        (["--shard=3/2"], "is not I/N"),
        (["network-ip/by-id", "--shard=2/2"], "shard 2/2 is empty"),
        (["--json=a", "--html=./a"], "both --json and --html would write this file"),
        (["--kind-keep=dev"], "--kind-keep has no meaning with --target fake"),
        (["--target=local", "--kind-image=mine"], "--kind-image has no meaning with --target local"),
        (["--kind-logs=conformance-logs"], "--kind-logs has no meaning with --target fake"),
        (["--target=kind", "-n2"], "-n 2 has no meaning on kind"),
    ],
)
def test_bad_options(invoke, arguments, message):
    result = invoke("run", *arguments)
    assert result.exit_code == 2
    assert message in result.stderr


@pytest.mark.slow
def test_what_a_target_cannot_run_is_not_applicable_in_every_format(tmp_path):
    lacking = "from conformance.targets.fake import FakeTarget; FakeTarget.features -= {'faults'}"
    outputs = [f"--{name}={tmp_path / name}" for name in FORMATS]
    names = "replica-eviction/failed-update", "replica-eviction/conflict"
    result = run("conformance", "run", *names, *outputs, prelude=lacking)
    assert result.returncode == 0
    assert "run, passed\n1 passed, 1 not applicable on fake" in result.stdout
    stored = json.loads((tmp_path / "json").read_text())
    assert [(each["status"], each.get("applicable")) for each in stored["runs"][0]["results"]] == [
        ("skipped", False),
        ("passed", None),
    ]
    (verdicts,) = stored["verdicts"]
    assert (verdicts["hardened"], verdicts["coverage"]["hardened"]["notApplicable"]) == ("passed", 1)
    (skip,) = ElementTree.parse(tmp_path / "junit").iter("skipped")
    assert skip.get("message") == "not applicable: needs faults, which fake lacks"
    assert "1 not applicable: needs faults, which fake lacks" in (tmp_path / "markdown").read_text()
    assert "not applicableneeds faults" in Page((tmp_path / "html").read_text()).text
    assert record.render(Matrix(record.read(tmp_path / "json"))) == (tmp_path / "json").read_bytes()
