"""CEL rules of custom resources"""

from tests.parity.api.harness.cases import cases
from tests.parity.api.harness.widgets import define, definition, record, version, widget
from tests.support.rest import MERGE, url

TEXT, INTEGER = {"type": "string", "maxLength": 64}, {"type": "integer"}
FIELDS = record(
    n=INTEGER,
    x={"type": "number"},
    text=TEXT,
    absent=TEXT,
    port={"x-kubernetes-int-or-string": True},
    when={"type": "string", "format": "date-time"},
    wait={"type": "string", "format": "duration"},
    list={"type": "array", "maxItems": 8, "items": INTEGER},
    set={"type": "array", "maxItems": 8, "items": TEXT, "x-kubernetes-list-type": "set"},
    map={"type": "object", "maxProperties": 8, "additionalProperties": INTEGER},
    **{"a-b": INTEGER, "namespace": TEXT},
)
VALUES = {
    "n": 7,
    "x": 2,
    "text": "Héllo, World",
    "port": "50%",
    "when": "2020-02-29T12:30:00Z",
    "wait": "1h30m",
    "list": [3, 1, 2],
    "set": ["b", "a"],
    "map": {"a": 1, "b": 2},
    "a-b": 1,
    "namespace": "ns",
}


def ruled(schema, *rules):
    return schema | {"x-kubernetes-validations": [{"rule": each} if isinstance(each, str) else each for each in rules]}


@cases(
    "truths",
    {
        "numbers": [
            "self.n / 2 == 3 && -self.n / 2 == -3 && -self.n % 2 == -1",
            "self.x / 4.0 == 0.5 && self.x < self.n && int(2.9) == 2 && uint(self.n) == 7u",
            "double('1.5') == 1.5 && string(self.n) == '7' && 0x10 == 16",
        ],
        "logic": [
            "self.absent == 'a' || true",
            "!(false && 1 / 0 == 1)",
            "has(self.n) && !has(self.absent) ? true : false",
            "type(self.port) == string && type(self.n) == int",
        ],
        "escaped names": ["self.a__dash__b == 1", "self.__namespace__ == 'ns'"],
        "text": [
            "size(self.text) == 12 && self.text.charAt(1) == 'é' && self.text.indexOf('l') == 2",
            "self.text.lowerAscii().startsWith('hé') && self.text.endsWith('ld') && self.text.contains(', ')",
            "self.text.split(', ') == ['Héllo', 'World'] && self.set.join('-') == 'b-a'",
            "self.text.replace('l', 'L', 2).substring(2, 5) == 'LLo' && ' a '.trim() == 'a'",
            "'%s is %d, %.2f'.format(['n', self.n, self.x]) == 'n is 7, 2.00' && strings.quote('a') == '\"a\"'",
        ],
        "patterns": [
            "self.text.matches('^H.llo') && self.text.find('[A-Z]o') == 'Wo'",
            "self.text.findAll('l+') == ['ll', 'l']",
        ],
        "lists": [
            "self.list.all(i, i > 0) && self.list.exists(i, i == 2) && self.list.exists_one(i, i > 2)",
            "self.list.filter(i, i < 3).map(i, i * 2) == [2, 4] && 3 in self.list",
            "self.list.sum() == 6 && self.list.min() == 1 && !self.list.isSorted() && self.list.indexOf(2) == 2",
            "self.set == ['a', 'b'] && sets.contains(self.list, [1]) && !sets.intersects(self.list, [9])",
            "self.list.all(i, v, self.list[i] == v)",
        ],
        "maps": ["self.map.all(k, self.map[k] > 0) && 'a' in self.map && self.map.b == 2 && size(self.map) == 2"],
        "optionals": [
            "[self.?n].unwrapOpt() == [7] && optional.unwrap([self.?absent, self.?text]) == [self.text]",
            "self.?absent.orValue('none') == 'none' && self.map[?'a'].hasValue()",
            "self.?n.optMap(n, n + 1).value() == 8 && optional.none().or(optional.of(1)).value() == 1",
        ],
        "times": [
            "self.when + self.wait == timestamp('2020-02-29T14:00:00Z') && self.wait > duration('1h')",
            "self.when.getFullYear() == 2020 && self.when.getMonth() == 1 && self.wait.getMinutes() == 90",
        ],
        "quantities": [
            "quantity('1Gi').isGreaterThan(quantity('1G')) && quantity('1k').asInteger() == 1000",
            "isQuantity('500m') && !isQuantity('a') && quantity('1').add(quantity('500m')) == quantity('1.5')",
        ],
        "networks": [
            "isIP('192.0.2.1') && ip('2001:db8::1').family() == 6 && cidr('192.0.2.0/24').containsIP('192.0.2.9')",
            "isURL('https://example.com:8443/a?b=c') && url('https://example.com:8443/a').getPort() == '8443'",
        ],
        "versions and formats": [
            "semver('1.2.3').isLessThan(semver('1.10.0')) && isSemver('1.0.0')",
            "!format.dns1123Label().validate('a-b').hasValue()",
        ],
    },
)
def test_expressions(api, truths):
    """Each is paired with its negation, so the causes say which held."""
    negations = [f"!({truth})" for truth in truths]
    define(api, version(ruled(FIELDS, *truths, *negations)))
    causes = api.post(widget(VALUES)).body["details"]["causes"]
    assert [cause["message"].partition("failed rule: ")[2] for cause in causes] == negations


@cases(
    "rule",
    {
        "a message": {"rule": "self.n < 5", "message": "too large"},
        "a computed message": {"rule": "self.n < 5", "messageExpression": "'no ' + self.text", "message": "unused"},
        "a message that fails": {"rule": "self.n < 5", "messageExpression": "self.absent", "message": "instead"},
        "a field": {"rule": "self.n < 5", "fieldPath": ".map.a", "reason": "FieldValueForbidden"},
        "required": {"rule": "has(self.absent)", "fieldPath": ".absent", "reason": "FieldValueRequired"},
        "duplicate": {"rule": "false", "reason": "FieldValueDuplicate"},
        "a missing field": "self.absent == 'a'",
        "division by zero": "self.n / (self.n - 7) == 1",
        "overflow": "self.n * 9223372036854775807 > 0",
        "out of bounds": "self.list[3] == 1",
        "a type known only at run time": "self.port > 1",
    },
)
def test_failures(api, rule):
    define(api, version(ruled(FIELDS, rule)))
    assert api.post(widget(VALUES)).refusal() == (422, "Invalid")


def test_rules_on_items_and_at_the_root(api):
    listed = version(record(sizes={"type": "array", "maxItems": 4, "items": ruled(INTEGER, "self > 0")}))
    listed["schema"]["openAPIV3Schema"] = ruled(listed["schema"]["openAPIV3Schema"], "self.metadata.name != 'w'")
    define(api, listed)
    api.rejects(widget({"sizes": [1, 0]}), "<nil>", "spec.sizes[1]")


def test_rules_wait_for_a_valid_object(api):
    define(api, version(ruled(FIELDS, "false")))
    api.rejects(widget({"n": "seven"}), "spec.n", "<nil>")


def test_transition_rules(api):
    on_create = {"rule": "oldSelf.hasValue() || self == 'new'", "optionalOldSelf": True}
    define(api, version(record(n=ruled(INTEGER, "self >= oldSelf"), text=ruled(TEXT, on_create))))
    api.rejects(widget({"text": "old"}), "spec.text")
    api.create(widget({"n": 2, "text": "new"}))
    api.patch(widget(), {"spec": {"n": 3, "text": "old"}})
    api.rejects(api.call("PATCH", url(widget()), {"spec": {"n": 1}}, MERGE), "spec.n")


@cases(
    "schema",
    {
        "no such field": ruled(FIELDS, "self.other == 1"),
        "no such function": ruled(FIELDS, "self.text.shout()"),
        "a function of a later release": ruled(FIELDS, "self.list.sort() == [1]"),
        "mixed types": ruled(FIELDS, "self.n == 'a'"),
        "not a truth value": ruled(FIELDS, "self.n"),
        "broken syntax": ruled(FIELDS, "self.n >"),
        "a message that is no text": ruled(FIELDS, {"rule": "true", "messageExpression": "self.n"}),
        "oldSelf in a plain list": {"type": "array", "maxItems": 4, "items": ruled(INTEGER, "self == oldSelf")},
        "too costly": ruled({"type": "array", "items": {"type": "string"}}, "self.all(a, self.all(b, a == b))"),
    },
)
def test_rules_that_are_refused(api, schema):
    assert api.post(definition(version(schema))).refusal() == (422, "Invalid")


def test_what_the_fake_lacks_is_named(api):
    rule = "type(self.n) != google.protobuf.Duration"
    warnings = api.post(definition(version(ruled(FIELDS, rule))), dryRun="All").warnings
    assert api.is_real or "protobuf types" in warnings[0]
