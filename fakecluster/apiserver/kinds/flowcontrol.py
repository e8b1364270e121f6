"""Priority and fairness: flow schemas and priority levels. As `pkg/registry/flowcontrol`."""

import math

from fakecluster.apiserver.kinds.shared import SpecGeneration, require_matching
from fakecluster.apiserver.kinds.unmodelled import Unmodelled
from fakecluster.validation import names
from fakecluster.validation.field import Field
from schedcore.model.objects import Obj, dig, name_of

_SUBJECTS = {"Group": "group", "ServiceAccount": "serviceAccount", "User": "user"}
_ENTROPY_BITS = 60
_QUEUING = {"handSize": 8, "queues": 64, "queueLengthLimit": 50}


class FlowSchema(Unmodelled, SpecGeneration):
    def default(self, obj: Obj) -> None:
        obj["spec"]["matchingPrecedence"] = obj["spec"]["matchingPrecedence"] or 1000

    def validate(self, obj: Field) -> None:
        spec, precedence = obj["spec"], obj["spec"]["matchingPrecedence"]
        precedence.at_least(1, "must be a positive value")
        if precedence.value > 10000:
            precedence.invalid("must not be greater than 10000")
        if precedence.value == 1 and name_of(obj.value) != "exempt":
            precedence.invalid("only the schema named 'exempt' may have matchingPrecedence 1")
        spec["distinguisherMethod"]["type"].one_of(("ByNamespace", "ByUser"))
        require_matching(spec["priorityLevelConfiguration"]["name"], names.subdomain, "must reference a priority level")
        for rule in spec["rules"]:
            _validate_rule(rule)


class PriorityLevelConfiguration(Unmodelled, SpecGeneration):
    def default(self, obj: Obj) -> None:
        for name, shares in (("exempt", 0), ("limited", 30)):
            if name in obj["spec"]:
                obj["spec"][name].setdefault("nominalConcurrencyShares", shares)
                obj["spec"][name].setdefault("lendablePercent", 0)
        if queuing := dig(obj, "spec", "limited", "limitResponse", "queuing"):
            queuing |= {name: queuing[name] or value for name, value in _QUEUING.items()}

    def validate(self, obj: Field) -> None:
        kind, limited = obj["spec"]["type"], obj["spec"]["limited"]
        if (kind.value == "Exempt") != (name_of(obj.value) == "exempt"):
            kind.invalid("must be 'Exempt' if and only if `name` is 'exempt'")
        kind.one_of(("Exempt", "Limited"))
        if kind.value == "Exempt" and limited:
            limited.forbidden("must be nil if the type is not Limited")
        if kind.value == "Limited":
            if obj["spec"]["exempt"]:
                obj["spec"]["exempt"].forbidden("must be nil if the type is Limited")
            if limited.require("must not be empty when type is Limited"):
                _validate_limits(limited)


def _validate_rule(rule: Field) -> None:
    rule["subjects"].require("subjects must contain at least one value")
    for subject in rule["subjects"]:
        if subject["kind"].one_of(_SUBJECTS):
            kind = subject["kind"].value
            subject[_SUBJECTS[kind]].require(f"{_SUBJECTS[kind]} is required when subject kind is '{kind}'")
    if not (rule["resourceRules"] or rule["nonResourceRules"]):
        rule.missing("at least one of resourceRules and nonResourceRules has to be non-empty")
    for each in (*rule["resourceRules"], *rule["nonResourceRules"]):
        each["verbs"].require("verbs must contain at least one value")
    for each in rule["nonResourceRules"]:
        each["nonResourceURLs"].require("nonResourceURLs must contain at least one value")
    for each in rule["resourceRules"]:
        each["apiGroups"].require("resource rules must supply at least one api group")
        each["resources"].require("resource rules must supply at least one resource")
        if not each["clusterScope"]:
            each["namespaces"].require("resource rules that are not cluster scoped must supply at least one namespace")


def _validate_limits(limited: Field) -> None:
    limited["nominalConcurrencyShares"].at_least(0, "must be a non-negative integer")
    limited["lendablePercent"].between(0, 100)
    limited["borrowingLimitPercent"].at_least(0, "if specified, must be a non-negative integer")
    kind, queuing = limited["limitResponse"]["type"], limited["limitResponse"]["queuing"]
    kind.one_of(("Queue", "Reject"))
    if kind.value == "Reject" and queuing:
        queuing.forbidden("must be nil if limited.limitResponse.type is not Limited")
    elif kind.value == "Queue" and queuing.require("must not be empty if limited.limitResponse.type is Limited"):
        for name in _QUEUING:
            queuing[name].at_least(1, "must be positive")
        hand, queues = queuing.value["handSize"], queuing.value["queues"]
        if hand > max(queues, 0):
            queuing["handSize"].invalid(f"should not be greater than queues ({queues})")
        elif hand > 0 and math.ceil(math.log2(queues) * hand) > _ENTROPY_BITS:
            subject = f"required entropy bits of deckSize {queues} and handSize {hand}"
            queuing["handSize"].invalid(f"{subject} should not be greater than {_ENTROPY_BITS}")
