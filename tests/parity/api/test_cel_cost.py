"""The estimated cost of CEL rules"""

from tests.parity.api.harness.cases import cases
from tests.support.objects import definition

TEXT = {"type": "string", "maxLength": 20}
FIELDS = {"text": TEXT, "number": {"type": "integer"}, "texts": {"type": "array", "maxItems": 5, "items": TEXT}}


def post(api, rule):
    schema = {"type": "object", "properties": FIELDS, "x-kubernetes-validations": [{"rule": rule}]}
    return api.post(definition("Widget", schema={"openAPIV3Schema": schema}), dryRun="All")


@cases(
    "rule",
    {
        "join": "self.texts.join(',').matches('^a+$')",
        "replace": "self.text.replace('a', 'b').contains('c')",
        "findAll": "self.text.findAll('a').all(each, each == 'a')",
        "a prefix": "string(self.number).startsWith('1')",
    },
)
def test_a_computed_value_of_known_length_costs_little(api, rule):
    answer = post(api, rule)
    assert (answer.code, answer.warnings) == (201, [])


def test_a_rule_that_a_real_server_finds_too_costly_gets_a_warning(api):
    cause = (
        "A CEL rule that scans a computed value of unknown length is accepted with a warning, where it is too costly."
    )
    with api.differs(cause):
        for rule in ("(string(self.number) + 'a').size() > 1", "self.?text.orValue('').matches('a')"):
            answer = post(api, rule)
            assert answer.code == 422 if api.is_real else "too costly" in answer.warnings[0]
