"""The forms in which people hand us objects, each with what kubectl makes of it."""

import io
import json
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from schedcore.errors import InputError
from schedcore.files import json_text, reader
from schedcore.files.manifests import objects_in
from schedcore.files.paths import read_path
from schedcore.files.reader import read_stream, read_text
from tests.support.binaries import require_real


def obj(name="a", **fields):
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, **fields}


def read(data):
    data = data if isinstance(data, bytes) else data.encode()
    return objects_in(read_stream(io.BytesIO(data), "f"))


def values(data):
    return [each.value for each in read(data)]


HEAD = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n"
A, B = json.dumps(obj()), json.dumps(obj("b"))
TYPED = {"apiVersion": "v1", "kind": "ConfigMapList", "items": [{"metadata": {"name": "a"}}, obj("b")]}
FORMS = {
    "stream": (f"{A}{B}\nnull\n{A}", [obj(), obj("b"), obj()]),
    "stream with a mark": (f"\ufeff{A}\r\n{B}", [obj(), obj("b")]),
    "stream in UTF-16": (f"{A}{B}".encode("utf-16"), [obj(), obj("b")]),
    "JSON among YAML": (f"{HEAD}--- # Next.\n{B}\n---\n", [obj(), obj("b")]),
    "joined files with marks": (f"\ufeff{HEAD}---\n\ufeff{HEAD}", [obj(), obj()]),
    "no final newline": (f"{HEAD}x: |\n  one\n  two", [obj(x="one\ntwo\n")]),
    "kept newlines": (f"{HEAD}x: |+\n  one\n\n---\n{HEAD}x: >+\n  two", [obj(x="one\n\n"), obj(x="two\n")]),
    "CRLF": (f"{HEAD}x: |\n  one\n---\n{HEAD}".replace("\n", "\r\n"), [obj(x="one\n"), obj()]),
    "typed list": (json.dumps(TYPED), [obj(), obj("b")]),
    "null items": (f"apiVersion: v1\nkind: PodList\nitems: null\n---\n{HEAD}", [obj()]),
    "no items": (f"apiVersion: v1\nkind: List\nitems: []\n---\n{HEAD}", [obj()]),
    "list of no version": (f"kind: List\nitems:\n- {A}\n", [obj()]),
    "tags": (f"{HEAD}x: [!!binary aGk=, !own 12, !!set {{a}}, !!int '3']", [obj(x=["hi", "12", {"a": None}, 3])]),
    "apostrophes": (HEAD + r"""x: ["é\'", 'é\', "\\'", a\'b]""", [obj(x=["é'", "é\\", "\\'", "a\\'b"])]),
    "merges": (
        HEAD + "x: [&q {a: 1}, {a: 2, <<: *q}, {<<: *q, a: 2}, {<<: [*q, {a: 3, b: 4}]}]",
        [obj(x=[{"a": 1}, {"a": 1}, {"a": 2}, {"a": 1, "b": 4}])],
    ),
    "a line twice": (f"{HEAD}x: 1\nx: 1\n", [obj(x=1)]),
    "a JSON entry twice": (A[:-1] + ', "x": [1], "x": [ 1 ]}', [obj(x=[1])]),
    "JSON numbers": (A[:-1] + ', "x": [1.0, 1e3, 0.5]}', [obj(x=[1, 1000, 0.5])]),
    "JSON escapes": (A[:-1] + r', "x": "\ud800 \ud83d\ude00 \u0022 \/"}', [obj(x='\ufffd \U0001f600 " /')]),
    "long JSON key": (json.dumps(obj(x={"k" * 2000: 1})), [obj(x={"k" * 2000: 1})]),
    "no-break spaces in text": (f"{HEAD}x: Note:\xa0a\nz:\n- Note:\xa0b", [obj(x="Note:\xa0a", z=["Note:\xa0b"])]),
}


@pytest.mark.parametrize(("data", "expected"), FORMS.values(), ids=FORMS)
def test_form(data, expected):
    assert json.dumps(values(data), sort_keys=True) == json.dumps(expected, sort_keys=True)


@pytest.mark.real
@pytest.mark.slow
def test_kubectl_agrees_on_the_forms(tmp_path):
    for index, (data, _) in enumerate(FORMS.values()):
        (tmp_path / f"{index:02}.yaml").write_bytes(data if isinstance(data, bytes) else data.encode())
    command = [require_real()["kubectl"], "label", "--local", "-f", tmp_path, "none-", "-o", "jsonpath={@}{'\\n'}"]
    lines = subprocess.check_output(command, env={"HOME": str(tmp_path)})
    found = [json.loads(line.replace(b'"labels":{},', b"")) for line in lines.splitlines()]
    assert found == [each for _, expected in FORMS.values() for each in expected]


@pytest.mark.parametrize(
    "data",
    [
        json.dumps({"apiVersion": "v1", "kind": "List", "items": [TYPED, {"kind": "List", "items": None}]}),
        f"{A}\n---\n{B}\n# Done.\n",
        f"%YAML 1.1\n---\n{HEAD}--- {B}",
    ],
)
def test_plain_forms_that_kubectl_stumbles_over(data):
    assert values(data) == [obj(), obj("b")]


def log(name, text):
    title = f"logs for container c of pod shop/{name} ====\n"
    return f"==== START {title}{text}==== END {title}"


@pytest.mark.parametrize(("first", "separator"), [(f"{A}\n", ""), (HEAD, "---\n")])
def test_the_logs_of_a_dump_are_passed_over(first, separator):
    logs = log("p", f"{B}\n---\n\x1b[1mé no newline") + log("q", "")
    found = read(f"{first}{logs}{separator}{B}\n{logs}".encode("latin-1"))
    assert [each.value for each in found] == [obj(), obj("b")]
    assert found[1].place.line == f"{first}{logs}{separator}".count("\n") + 1


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (f"{A}\n{B}\n{A[:20]}\n\n", "f:3: broken JSON: input data was truncated"),
        (f'{HEAD}---\n{{"é": 1,\n"b" 2}}', "f:6: broken JSON: expected ':'"),
        ('{"a": {"b": 1,\n"b": 2}}', "f:2: the key 'b' is already set on line 1"),
        ('{"a":' * 201 + "1" + "}" * 201, "f:1: nested deeper than the limit of 200"),
        ('{"a":' * 100_000, "f:1: nested deeper than the limit of 200"),
        (f'{A}\n{{"a": "é"}}'.encode("latin-1"), "f:2: not valid text"),
        (f"{A}\n{log('p', 'a line')[:-20]}", "f:2: this log has no end"),
        (HEAD.replace(" v1", "\xa0v1"), r"f:1: a no-break space \(U\+00A0\)"),
        (f"{HEAD}data:\n\xa0\xa0a: b", "f:5: a no-break space"),
        (f"{HEAD}data:\n  a:\xa0b", "f:5: a no-break space"),
        (f"{HEAD}x: &a 1\n---\n{HEAD}x: *a", r"f:9: the alias \*a"),
        (f"{HEAD}data:\n\ta: b", "f:5: .*not tabs"),
        (f"```yaml\n{HEAD}```", "f:1: .*Markdown fence"),
        (f"// Ours.\n{json.dumps(obj(), indent=1)}", "f:1: .*this kind of comment"),
        (HEAD + "data: {{ .Values.data }}", "f:4: .*render the template"),
        (f"[{A}]", "f:1: expected a Kubernetes object.*kind: List"),
        ("apiVersion: v1\nkind: List\nitems: {}", "f:3: the items of a List must be a list"),
        ("apiVersion: v1\nkind: List\nitems:\n- metadata: {name: a}", "f:4: the object has no kind"),
        ("apiVersion: v1\nkind: Pod\nmetadata: [a]", "f:3: the metadata of the Pod must be a mapping"),
        ("apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization", "f:1: .*kubectl kustomize"),
    ],
    ids=lambda each: ascii(each)[:40],
)
def test_refusal(data, message):
    with pytest.raises(InputError, match=message):
        read(data)


def test_documents_share_the_limit_on_aliases():
    tens = "a0: &a0 x\n" + "".join(f"a{i}: &a{i} [{', '.join([f'*a{i - 1}'] * 10)}]\n" for i in range(1, 6))
    assert len(read_text(tens, "f")) == 1
    with pytest.raises(InputError, match="aliases expand past the limit"):
        read_text(f"{tens}---\n" * 10, "f")


def test_json_has_a_limit_of_its_own(monkeypatch):
    monkeypatch.setattr(reader, "MAX_BYTES", 10)
    monkeypatch.setattr(reader, "MAX_JSON_BYTES", len(A))
    assert values(A) == [obj()]
    with pytest.raises(InputError, match=r"f: larger than the limit .* for JSON"):
        read(A + B)


def places(located):
    yield located.path, located.place.line
    steps = range(len(located.value)) if isinstance(located.value, list) else located.value
    for step in steps if isinstance(located.value, list | dict) else ():
        yield from places(located[step])


WORDS = st.text('ab:,[]{}" \n\\é', max_size=4)
TREES = st.recursive(st.integers(0, 9) | WORDS, lambda inner: st.lists(inner) | st.dictionaries(WORDS, inner))


@seed(1)
@settings(max_examples=50, deadline=None)
@given(TREES, st.sampled_from([": ", ":\n"]))
def test_json_and_yaml_agree_on_lines(tree, colon):
    text = "\n" + json.dumps({"a": tree}, indent=1, separators=(",", colon), ensure_ascii=False)
    (as_json,), (as_yaml,) = read_text(text, "f"), read_text(f"# YAML{text}", "f")
    assert [line for _, line in places(as_json)] == [line for _, line in places(as_yaml)]


def test_lines_are_not_looked_for_until_they_are_needed(monkeypatch):
    monkeypatch.setattr(json_text._Outline, "scan", None)
    assert values(json.dumps(TYPED)) == [obj(), obj("b")]


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def test_a_folder_gives_its_own_files_and_the_namespaces_of_a_dump(tmp_path):
    dumped = {"shop/replication-controllers.json": A, "shop/pods.json": B, "shop/p/logs.txt": "{"}
    write(tmp_path, {"b.yml": HEAD, "a.json": A, "README.md": "#", "old.yaml/c.yaml": "{", **dumped})
    found = [each.source.removeprefix(f"{tmp_path}/") for each in read_path(tmp_path)]
    assert found == ["a.json", "b.yml", "shop/pods.json", "shop/replication-controllers.json"]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("kustomization.yaml", "`kubectl kustomize "),
        ("Chart.yaml", "`helm template "),
        ("notes.txt", "the folder has no .yaml"),
        ("empty.yaml", "empty.yaml: the file holds no object"),
    ],
)
def test_a_folder_without_manifests(tmp_path, name, message):
    write(tmp_path, {name: ""})
    with pytest.raises(InputError, match=message):
        read_path(tmp_path)


def test_a_dash_is_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(HEAD.encode("utf-16"))))
    (document,) = read_path(Path("-"))
    assert (document.value, str(document["kind"].place)) == (obj(), "<stdin>:2")
