"""Where a pod may go: affinity, topology spread and tolerations."""

from fakecluster.validation import names
from fakecluster.validation.field import Field
from fakecluster.validation.metadata import validate_selector
from fakecluster.validation.node_selectors import validate_node_selector, validate_node_term
from schedcore.model.affinity import PREFERRED, REQUIRED

_POSITIVE = "must be greater than zero"


def validate_affinity(affinity: Field) -> None:
    of_nodes = affinity["nodeAffinity"]
    if of_nodes[REQUIRED].is_set:
        validate_node_selector(of_nodes[REQUIRED])
    for weighted in of_nodes[PREFERRED]:
        _validate_weight(weighted["weight"])
        validate_node_term(weighted["preference"], any_value=True)
    for side in ("podAffinity", "podAntiAffinity"):
        for term in affinity[side][REQUIRED]:
            _validate_pod_term(term)
        for weighted in affinity[side][PREFERRED]:
            _validate_weight(weighted["weight"])
            _validate_pod_term(weighted["podAffinityTerm"])


def validate_spread(constraints: Field) -> None:
    pairs = [(each["topologyKey"], each["whenUnsatisfiable"]) for each in constraints.value]
    last_places = {pair: place for place, pair in enumerate(pairs)}
    for place, constraint in enumerate(constraints):
        key, action = pairs[place]
        constraint["maxSkew"].at_least(1, _POSITIVE)
        constraint["topologyKey"].require("can not be empty")
        constraint["whenUnsatisfiable"].one_of(("DoNotSchedule", "ScheduleAnyway"))
        if last_places[key, action] != place:
            constraint["{topologyKey, whenUnsatisfiable}"].duplicate(f"{{{key}, {action}}}")
        domains = constraint["minDomains"]
        domains.at_least(1, _POSITIVE)
        if domains.is_set and action != "DoNotSchedule":
            domains.invalid(f"can only use minDomains if whenUnsatisfiable=DoNotSchedule, not {action}")
        for policy in ("nodeAffinityPolicy", "nodeTaintsPolicy"):
            constraint[policy].one_of(("Honor", "Ignore"))
        _validate_label_keys(constraint)
        validate_selector(constraint["labelSelector"])


def validate_tolerations(tolerations: Field) -> None:
    for toleration in tolerations:
        key, operator, effect = toleration["key"], toleration["operator"], toleration["effect"]
        if key:
            key.matches(names.qualified_name)
        elif operator.value != "Exists":
            rule = 'operator must be Exists when `key` is empty, which means "match all values and all keys"'
            operator.invalid(rule, operator.value or "")
        if "tolerationSeconds" in toleration.value and effect.value != "NoExecute":
            effect.invalid("effect must be 'NoExecute' when `tolerationSeconds` is set", effect.value or "")
        if operator.one_of(("Equal", "Exists")) and (value := toleration.value.get("value")):
            if operator.value == "Exists":
                operator.invalid("value must be empty when `operator` is 'Exists'", value)
            elif problems := ";".join(names.label_value(value)):
                operator.invalid(problems, value)
        effect.one_of(("NoSchedule", "PreferNoSchedule", "NoExecute"))


def _validate_weight(weight: Field) -> None:
    if not 1 <= weight.value <= 100:
        weight.invalid("must be in the range 1-100")


def _validate_pod_term(term: Field) -> None:
    validate_selector(term["labelSelector"])
    validate_selector(term["namespaceSelector"])
    for namespace in term["namespaces"].value or ():
        term["namespace"].with_value(namespace).matches(names.label)
    _validate_label_keys(term)
    term["topologyKey"].require("can not be empty")
    term["topologyKey"].matches(names.qualified_name)


def _validate_label_keys(term: Field) -> None:
    selector, matching, mismatching = term["labelSelector"], term["matchLabelKeys"], term["mismatchLabelKeys"]
    for keys in (matching, mismatching):
        if keys and not selector.is_set:
            keys.forbidden("must not be specified when labelSelector is not set")
            continue
        for key in keys:
            key.matches(names.qualified_name)
    # Each key of a pod has been merged into the selector once by now, so only a second mention is a problem.
    places = {key: place for place, key in enumerate(matching.value or ())}
    mentioned = set(selector["matchLabels"].value or ())
    for key in (expression["key"] for expression in selector["matchExpressions"].value or ()):
        if key in places and key in mentioned:
            term.key(str(places[key])).invalid("exists in both matchLabelKeys and labelSelector", key)
        mentioned.add(key)
    opposed = set(mismatching.value or ())
    for key in matching:
        if key.value in opposed:
            key.invalid("exists in both matchLabelKeys and mismatchLabelKeys")
