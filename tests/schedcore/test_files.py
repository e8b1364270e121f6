import codecs
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from schedcore.errors import InputError
from schedcore.files import reader
from schedcore.files.atomic import write_file
from schedcore.files.manifests import objects_in
from schedcore.files.reader import read_body, read_file, read_stream, read_text
from schedcore.files.writer import to_yaml


def read_bytes(data, source):
    return read_stream(io.BytesIO(data), source)


def values(text):
    return [document.value for document in read_text(text, "f.yaml")]


def test_scalars_are_read_as_kubectl_reads_them():
    text = "[y, Off, 'y', ~, 010, 0x1F, 1_000, 1e3, 1.5, 2026-01-01, 1:30, 192.0.2.1, 1Gi, !!str 5]"
    assert values(text) == [
        [True, False, "y", None, 8, 31, 1000, 1000, 1.5, "2026-01-01", "1:30", "192.0.2.1", "1Gi", "5"]
    ]


def test_keys_become_text():
    assert values("{1: a, on: b}") == [{"1": "a", "true": "b"}]


def test_anchors_and_merges():
    assert values("a: &base {x: 1, z: 2}\nb: {<<: *base, z: 3}")[0]["b"] == {"x": 1, "z": 3}


def test_only_a_file_gets_a_final_newline():
    assert (values("a: |\n  b"), read_body(b"a: |\n  b", "body")[0].value) == ([{"a": "b\n"}], {"a": "b"})


def test_empty_documents_are_dropped():
    assert values("---\n# nothing\n---\na: 1\n---\n") == [{"a": 1}]


@pytest.mark.parametrize(
    "data",
    [
        "a: é\r\nb: 2\r\n".encode(),
        codecs.BOM_UTF8 + "a: é\nb: 2".encode(),
        "a: é\r\nb: 2\r\n".encode("utf-16"),
        codecs.BOM_UTF16_BE + "a: é\nb: 2".encode("utf-16-be"),
        b'{\n\t"a": "\\u00e9",\n\t"b": 2\n}',
    ],
)
def test_encodings(data):
    assert read_bytes(data, "f")[0].value == {"a": "é", "b": 2}


@given(
    st.dictionaries(
        st.text(max_size=20),
        st.recursive(st.none() | st.booleans() | st.integers(-(2**53), 2**53) | st.text(), st.lists),
        min_size=1,
    )
)
@pytest.mark.slow
def test_json_is_read_as_json(value):
    assert values(json.dumps(value)) == values(json.dumps(value, ensure_ascii=False, indent="\t")) == [value]


def test_values_know_their_lines():
    (document,) = read_text("# comment\nitems:\n  - a\n  - name: b\n    size: 2\n", "f.yaml")
    assert str(document["items"][1]["size"].place) == "f.yaml:5"
    assert str(document.nearest("items", 1, "absent").place) == "f.yaml:4"


BOMB = "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{i}: &a{i} [{', '.join([f'*a{i - 1}'] * 10)}]\n" for i in range(1, 12)
)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"a: 1\nb: 2\na: 3", "f:3: the key 'a' is already set on line 1"),
        (b"a: 1\n  b: 2", "f:2: broken YAML: mapping values are not allowed"),
        (b"a:\n\t- b", "f:2: broken YAML"),
        (b"a: 1\nb: \0", "f:2: broken YAML"),
        (b"a: 1\nb: \xe9", "f:2: not valid text"),
        (b"a: &a [*a]", "f:1: the alias \\*a refers to no finished anchor"),
        (b"a: !!python/name:os.getcwd", "f:1: the YAML tag .* is not supported"),
        (b"a: .inf", "f:1: .inf is not a number"),
        (b"[a]: b", "f:1: a key must be text"),
        (b"<<: 1", "f:1: << takes a mapping"),
        pytest.param(b"[" * 101 + b"]" * 101, "f:1: nested deeper than the limit", id="deep"),
        pytest.param(b"[" * 200_000, "f:1: .*nest", id="very deep"),
        pytest.param(BOMB.encode(), "f:6: aliases expand past the limit", id="bomb"),
    ],
)
def test_errors_name_the_line_and_the_cause(data, message):
    with pytest.raises(InputError, match=message):
        read_bytes(data, "f")


@given(st.text("ab:-,[]{}&*!<|>#'\" \n?1", max_size=30))
def test_any_text_is_read_or_refused(text):
    try:
        documents = values(text)
    except InputError as error:
        documents = str(error)
        assert documents.startswith("f.yaml:")
    assert json.loads(json.dumps(documents)) == documents


def test_files_that_cannot_be_read(tmp_path, monkeypatch):
    with pytest.raises(InputError, match=r"gone\.yaml: cannot read it: No such file"):
        read_file(tmp_path / "gone.yaml")
    monkeypatch.setattr(reader, "MAX_BYTES", 3)
    (tmp_path / "big.yaml").write_text("a: 1")
    with pytest.raises(InputError, match="larger than the limit"):
        read_file(tmp_path / "big.yaml")


def test_lists_are_unpacked():
    text = "apiVersion: v1\nkind: List\nitems:\n- {apiVersion: v1, kind: Pod, metadata: {name: a}}\n- {kind: Pod}"
    with pytest.raises(InputError, match="f:5: the object has no apiVersion"):
        objects_in(read_text(text, "f"))
    assert [each.value["kind"] for each in objects_in(read_text(text.rpartition("\n")[0], "f"))] == ["Pod"]


def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    path = tmp_path / "new" / "file"
    write_file(path, b"old", private=True)
    assert path.stat().st_mode & 0o777 == 0o600

    def full_disk(*args):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(type(path), "replace", full_disk)
    with pytest.raises(InputError, match="cannot write it: No space left"):
        write_file(path, b"new")
    assert (list(path.parent.iterdir()), path.read_bytes()) == ([path], b"old")


@pytest.mark.parametrize(
    "text", ["y", "N", "off", "1e3", "0o7", "1_0", ".inf", "~", "", "2026-01-01", "a: b", "a\nb\n"]
)
def test_text_is_written_so_that_it_stays_text(text):
    assert read_text(to_yaml({text: [text]}), "written")[0].value == {text: [text]}
