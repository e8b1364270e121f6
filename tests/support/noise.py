"""Seeded generators of values that are of the right shape, and otherwise arbitrary."""

from fakecluster.schema import tables

_TEXTS = (
    *("", "a", "b", "a.b/c", "Not valid", "é\n", "*", "/", "..", "0", "1", "-1", "10%", "1-3,2", "None", "True"),
    *("192.0.2.1", "2001:db8::/64", "cpu", "storage", "hugepages-2Mi", "In", "Exists", "https://a.invalid/b"),
)
_NUMBERS = (-(2**31), -1, 0, 1, 2, 80)
_SCALARS = {
    tables.QUANTITY: ("0", "-1", "1", "1500m", "1n", "4Mi", "1e30"),
    tables.INT_OR_STRING: (*_NUMBERS, "", "a", "10%", "-5%"),
    tables.TIME: ("2020-01-01T00:00:00Z", "0001-01-01T00:00:00Z", "0001-01-02T00:00:00Z", "9999-12-31T23:59:59Z"),
    tables.MICRO_TIME: ("2020-01-01T00:00:00.000001Z",),
    "string": _TEXTS,
    "integer": _NUMBERS,
    "number": (*_NUMBERS, 0.5),
    "boolean": (True, False),
}
_WORDS = (
    *"metadata name spec status containers template selector labels finalizers resources ports managedFields".split(),  # noqa: SIM905
    *(
        "op",
        "path",
        "from",
        "value",
        "add",
        "move",
        "test",
        "/spec",
        "/metadata/labels/-1",
        "f:spec",
        'k:{"name":"app"}',
    ),
    *(
        "$patch",
        "delete",
        "replace",
        "$retainKeys",
        "$setElementOrder/containers",
        "$deleteFromPrimitiveList/finalizers",
    ),
)


def any_json(rng, depth=4):
    """Made of the words that mean something in objects and patches."""
    match rng.randrange(5 if depth else 2):
        case 0:
            return rng.choice((None, True, 1.5, *_NUMBERS))
        case 1:
            return rng.choice(_WORDS)
        case 2:
            return [any_json(rng, depth - 1) for _ in range(rng.randrange(3))]
    return {rng.choice(_WORDS): any_json(rng, depth - 1) for _ in range(rng.randrange(4))}


def fitting(rng, schema, depth=4):
    """A value that the schema's types allow."""
    name, schema = schema.get("$ref"), tables.resolve(schema)
    if name and name.startswith(f"{tables.JSON_SCHEMA}Or"):
        return rng.choice([True, [], fitting(rng, {"$ref": tables.JSON_SCHEMA}, depth)])
    if schema.get("format") == "byte":
        return rng.choice(("", "e30=", "/w=="))
    if choices := schema.get("enum") or _SCALARS.get(name) or _SCALARS.get(schema.get("type")):
        return rng.choice(choices)
    count = rng.randrange(3) if depth else 0
    if "properties" in schema:
        names = rng.sample(sorted(schema["properties"]), min(2 * count, len(schema["properties"])))
        return {each: fitting(rng, schema["properties"][each], depth - 1) for each in names}
    if "additionalProperties" in schema:
        return {rng.choice(_TEXTS): fitting(rng, schema["additionalProperties"], depth - 1) for _ in range(count)}
    return [fitting(rng, schema["items"], depth - 1) for _ in range(count)] if "items" in schema else any_json(rng, 2)


def disturbed(rng, value, schema):
    """A copy in which one part, at any depth, is new and fits the schema."""
    resolved = tables.resolve(schema)
    if schema.get("$ref", "").startswith(f"{tables.JSON_SCHEMA}Or") and isinstance(value, dict):
        return disturbed(rng, value, {"$ref": tables.JSON_SCHEMA})
    if isinstance(value, list) and value and "items" in resolved and rng.random() < 0.9:
        i = rng.randrange(len(value))
        return [*value[:i], disturbed(rng, value[i], resolved["items"]), *value[i + 1 :]]
    if isinstance(value, dict) and value and rng.random() < 0.95:
        fields = resolved.get("properties") or dict.fromkeys(value, resolved.get("additionalProperties", {}))
        names = sorted((value if rng.random() < 0.7 else fields).keys() & fields.keys() - {"apiVersion"})
        if names:
            name = rng.choice(names)
            return value | {name: disturbed(rng, value.get(name), fields[name])}
    return fitting(rng, schema)


def damaged(rng, data):
    """Bytes that are cut short, or have a few changed."""
    data = bytearray(data[: rng.randrange(1, len(data))] if rng.random() < 0.3 else data)
    for _ in range(rng.randrange(4)):
        data[rng.randrange(len(data))] = rng.choice(b'\0\x01\x7f\x80\xff{}[]":,&*-\n ')
    return bytes(data)
