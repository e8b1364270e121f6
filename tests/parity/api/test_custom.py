"""Custom resources"""

from tests.parity.api.harness.cases import PLAIN_404, cases, edited
from tests.parity.api.harness.widgets import define, definition, record, version, widget
from tests.support.rest import APPLY, MERGE, STRATEGIC, TABLE, collection, url

TEXT, INTEGER = {"type": "string"}, {"type": "integer"}
SIZED = record(size=INTEGER, colour=TEXT)
KEYED = {
    "type": "array",
    "x-kubernetes-list-type": "map",
    "x-kubernetes-list-map-keys": ["name"],
    "items": record(name=TEXT, size=INTEGER) | {"required": ["name"]},
}
SCALE = {
    "specReplicasPath": ".spec.size",
    "statusReplicasPath": ".status.size",
    "labelSelectorPath": ".status.selector",
}
HOLD = {"finalizers": ["example.com/hold"]}


def formatted(name, good, bad):
    return TEXT | {"format": name}, [good], [bad]


@cases(
    ("schema", "accepted", "refused"),
    {
        "integer": (
            INTEGER | {"minimum": 1, "maximum": 9, "multipleOf": 3},
            [3, 9.0],
            [0, 4, 12, 1.5, "3", True, [], {}],
        ),
        "int32": (INTEGER | {"format": "int32"}, [2**31], [1.5, "a"]),
        "number": ({"type": "number", "maximum": 1.5, "exclusiveMaximum": True}, [0, 1.25], [1.5, 2, "1"]),
        "boolean": ({"type": "boolean"}, [False], [0, "true"]),
        "text": (TEXT | {"minLength": 2, "maxLength": 3, "pattern": "^[a-zé]+$"}, ["ééé"], ["a", "abcd", "AB", 1]),
        "enum": (TEXT | {"enum": ["a", "b"]}, ["a"], ["c", ""]),
        "int or string": ({"x-kubernetes-int-or-string": True}, [1, "a"], [1.5, True, {}]),
        "list": (
            {"type": "array", "items": INTEGER, "minItems": 1, "maxItems": 2},
            [[1]],
            [[], [1, 2, 3], ["a"], [None], 1],
        ),
        "set": ({"type": "array", "items": TEXT, "x-kubernetes-list-type": "set"}, [["a", "b"]], [["a", "b", "a"]]),
        "keyed list": (KEYED, [[{"name": "a"}, {"name": "b"}]], [[{"name": "a"}, {"name": "a", "size": 1}], [{}]]),
        "map": (
            {"type": "object", "additionalProperties": INTEGER, "maxProperties": 1},
            [{"a": 1}],
            [{"a": "x"}, {"a": 1, "b": 2}],
        ),
        "required": (SIZED | {"required": ["size"]}, [{"size": 0}], [{}, {"size": None}]),
        "one of": (
            SIZED | {"oneOf": [{"required": ["size"]}, {"required": ["colour"]}]},
            [{"size": 1}],
            [{}, {"size": 1, "colour": "a"}],
        ),
        "any of": (INTEGER | {"anyOf": [{"minimum": 5}, {"maximum": 1}]}, [0, 5], [3]),
        "not": (TEXT | {"not": {"enum": ["a"]}}, ["b"], ["a"]),
        "embedded resource": (
            {"type": "object", "x-kubernetes-embedded-resource": True, "x-kubernetes-preserve-unknown-fields": True},
            [{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a", "odd": 1}, "spec": {"a": 1}}],
            [
                {"spec": {}},
                {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a/b", "labels": {"a": "not valid"}}},
            ],
        ),
        "date-time": formatted("date-time", "2020-01-01T00:00:00+02:00", "2020-01-01"),
        "duration": formatted("duration", "1h30m", "long"),
        "uuid": formatted("uuid", "123E4567-E89B-12D3-A456-426614174000", "123"),
        "ipv4": formatted("ipv4", "192.0.2.1", "2001:db8::1"),
        "cidr": formatted("cidr", "2001:db8::/64", "192.0.2.1"),
        "hostname": formatted("hostname", "www.example.com", "a_b!"),
        "email": formatted("email", "me@example.com", "me"),
        "byte": formatted("byte", "AAEC", "?"),
    },
)
def test_validation(api, schema, accepted, refused):
    define(api, version(record(value=schema)))
    codes = [api.post(widget({"value": value}), dryRun="All").code for value in accepted + refused]
    assert codes == [201] * len(accepted) + [422] * len(refused)


def test_pruning_and_defaults(api):
    spec = record(
        colour=TEXT | {"default": "red"},
        note=TEXT | {"nullable": True, "default": "none"},
        inner=record(size=INTEGER | {"default": 1}) | {"default": {}},
        free={"type": "object", "x-kubernetes-preserve-unknown-fields": True},
    )
    define(api, version(spec))
    given = widget({"colour": None, "note": None, "free": {"any": {"thing": 1}}, "unknown": 1})
    assert api.post(given, fieldValidation="Strict").code == 400
    answer = api.post(given)
    assert answer.body["spec"] == {"colour": "red", "note": None, "inner": {"size": 1}, "free": {"any": {"thing": 1}}}
    assert "spec.unknown" in answer.warnings[0]


def redefine(api, spec, is_in_force):
    with api.uncompared():
        api.patch(definition(), {"spec": {"versions": [version(spec)]}})
        api.eventually(is_in_force)


def test_a_later_default_shows_in_older_objects(api):
    define(api, version(SIZED))
    api.create(widget({"size": 1}))
    redefine(api, record(colour=TEXT | {"default": "red"}), lambda: "colour" in api.get(widget())["spec"])
    assert api.get(widget())["spec"] == {"colour": "red"}


def test_a_stricter_schema_spares_what_does_not_change(api):
    define(api, version(SIZED))
    api.create(widget({"size": 1}))
    stricter = record(size=INTEGER | {"minimum": 5}, colour=TEXT)
    redefine(api, stricter, lambda: api.post(widget({"size": 1}, "other"), dryRun="All").code == 422)
    api.patch(widget(), {"spec": {"colour": "red"}})
    api.rejects(api.call("PATCH", url(widget()), {"spec": {"size": 2}}, MERGE), "spec.size")


def test_status_and_generation(api):
    define(api, version(SIZED, subresources={"status": {}}))
    assert "status" not in api.create(widget() | {"status": {"size": 1}})
    reported = api.patch(widget(), {"status": {"size": 1}, "spec": {"size": 9}}, "status")
    assert (reported["metadata"]["generation"], reported["spec"]) == (1, {})
    changed = api.patch(widget(), {"spec": {"size": 2}, "status": {"size": 7}})
    assert (changed["metadata"]["generation"], changed["status"]) == (2, {"size": 1})
    api.rejects(api.call("PATCH", url(widget(), "status"), {"status": {"size": "x"}}, MERGE), "status.size")


@cases("given", {"none": {}, "an empty one": {"status": {}}, "a full one": {"status": {"size": 9}}})
def test_a_new_object_gets_the_default_status(api, given):
    default = {"schema.openAPIV3Schema.properties.status.default": {"size": 0}}
    define(api, edited(version(SIZED, subresources={"status": {}}), default))
    assert api.create(widget() | given)["status"] == {"size": 0}


def test_without_the_subresource_status_is_a_plain_field(api):
    define(api, version(SIZED))
    api.create(widget())
    assert api.patch(widget(), {"status": {"size": 1}})["metadata"]["generation"] == 2
    assert api.call("GET", url(widget(), "status")).code == 404


def test_scale(api):
    define(api, version(SIZED, subresources={"status": {}, "scale": SCALE}))
    api.create(widget({"size": 1}))
    api.patch(widget(), {"status": {"size": 1, "selector": "app=w"}}, "status")
    assert api.patch(widget(), {"spec": {"replicas": 3}}, "scale")["status"] == {"replicas": 1, "selector": "app=w"}
    assert api.get(widget())["spec"] == {"size": 3}
    api.rejects(widget({"size": -1}, "other"), ".spec.size")


def test_what_only_built_in_kinds_allow(api):
    define(api, version(SIZED))
    api.create(widget(finalizers=["plain"]))
    assert api.put(widget({"size": 2})).fields() == ["metadata.resourceVersion"]
    assert api.call("PATCH", url(widget()), {}, STRATEGIC).code == 415


def test_apply_merges_by_the_schema(api):
    define(api, version(record(parts=KEYED)))
    for manager in "ab":
        applied = api.ok("PATCH", url(widget()), widget({"parts": [{"name": manager}]}), APPLY, fieldManager=manager)
    assert applied["spec"]["parts"] == [{"name": "a"}, {"name": "b"}]


def test_versions(api):
    older = version(record(size=INTEGER, legacy=TEXT), "v1beta1", deprecated=True)
    define(api, older, version(SIZED), version(SIZED, "v2alpha1", served=False))
    answer = api.post(widget({"size": 1, "legacy": "lost"}, version="v1beta1"))
    assert answer.body["spec"] == {"size": 1}
    assert "deprecated; use example.com/v1 Widget" in answer.warnings[0]
    assert api.get(widget())["apiVersion"] == "example.com/v1"
    assert api.list(widget(version="v1beta1"))[0]["apiVersion"] == "example.com/v1beta1"
    with api.differs(PLAIN_404):
        assert api.call("GET", url(widget(version="v2alpha1"))).code == 404
    assert api.eventually(lambda: api.ok("GET", "/apis/example.com"))["preferredVersion"]["version"] == "v1"


def test_discovery(api):
    define(api, version(SIZED, subresources={"status": {}, "scale": SCALE}))
    with api.uncompared():
        listed = api.eventually(lambda: api.ok("GET", "/apis/example.com/v1"))["resources"]
    assert len(api.note([entry | {"storageVersionHash": ""} for entry in listed])) == 3


def test_a_stored_version_cannot_be_dropped(api):
    define(api, version(SIZED))
    newer = version(SIZED, "v2", storage=True)
    moved = api.patch(definition(), {"spec": {"versions": [version(SIZED, storage=False), newer]}})
    assert moved["status"]["storedVersions"] == ["v1", "v2"]
    api.rejects(
        api.call("PATCH", url(definition()), {"spec": {"versions": [newer]}}, MERGE), "status.storedVersions[0]"
    )


def test_columns(api):
    paths = {
        "integer": ".spec.parts[0].size",
        "string": '.spec.parts[?(@.name=="b")].name',
        "boolean": ".spec.absent",
        "date": ".metadata.creationTimestamp",
    }
    columns = [{"name": kind.title(), "type": kind, "jsonPath": path} for kind, path in paths.items()]
    define(api, version(record(parts=KEYED), additionalPrinterColumns=columns))
    api.create(widget({"parts": [{"name": "a", "size": 2}, {"name": "b"}]}))
    assert api.ok("GET", collection(widget()), headers={"Accept": TABLE})["rows"][0]["cells"][:4] == ["w", 2, "b", None]


def test_selectable_fields(api):
    define(api, version(SIZED, selectableFields=[{"jsonPath": ".spec.size"}]))
    api.create(widget({"size": 1}, "a"), widget({"size": 2}, "b"), widget({}, "c"))
    for selector, names in (("spec.size=2", "b"), ("spec.size!=2", "ac"), ("spec.size=", "c")):
        assert "".join(each["metadata"]["name"] for each in api.list(widget(), fieldSelector=selector)) == names
    assert api.call("GET", collection(widget()), fieldSelector="spec.colour=red").code == 400


def test_a_name_goes_to_the_first_definition_that_asks(api):
    define(api, version(SIZED))
    rival = definition(version(SIZED), plural="gadgets", singular="gadget", listKind="Gadgets")
    api.create(rival)
    api.eventually(lambda: all(word in str(api.get(rival)["status"]) for word in ("KindConflict", "NotAccepted")))
    with api.differs(PLAIN_404):
        assert api.call("GET", "/apis/example.com/v1/gadgets").code == 404
    with api.uncompared():
        api.delete(definition())
    api.established(rival)


def test_a_definition_waits_for_its_objects(api):
    define(api, version(SIZED))
    api.create(widget(name="plain"), widget(**HOLD))
    assert "InstanceDeletionPending" in str(api.delete(definition())["status"])
    with api.uncompared():
        api.eventually(
            lambda: not api.exists(widget(name="plain")) and "deletionTimestamp" in api.get(widget())["metadata"]
        )
    api.eventually(lambda: api.post(widget(name="late"), dryRun="All").code == 403)
    with api.uncompared():
        assert api.exists(definition())
        api.patch(widget(), {"metadata": {"finalizers": None}})
        api.eventually(lambda: not api.exists(definition()))
    define(api, version(SIZED))
    assert api.list(widget()) == []


@cases(
    "schema",
    {
        "a reference": {"$ref": "#/definitions/other"},
        "unique items": {"type": "array", "items": TEXT, "uniqueItems": True},
        "a map with fields": SIZED | {"additionalProperties": TEXT},
        "a type in a branch": TEXT | {"anyOf": [TEXT]},
        "a default with an unknown field": SIZED | {"default": {"other": 1}},
        "a set of granular objects": {"type": "array", "x-kubernetes-list-type": "set", "items": SIZED},
        "a pattern that looks ahead": TEXT | {"pattern": "(?=a)"},
        "an optional key": edited(KEYED, {"items.required": None}),
    },
)
def test_schemas_that_are_refused(api, schema):
    assert api.post(definition(version(schema))).refusal() == (422, "Invalid")
