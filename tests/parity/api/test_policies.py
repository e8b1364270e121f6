"""Validating admission policies"""

from tests.parity.api.harness.cases import cases, edited
from tests.parity.api.harness.widgets import define, record, version, widget
from tests.support.objects import config_map, deployment, manifest, pod
from tests.support.policies import binding, policy, rule
from tests.support.rest import MERGE, collection, url

CONFIG_MAP = {"apiVersion": "v1", "kind": "ConfigMap"}
BROKEN = "object.data.absent == 'a'"


def install(api, own, *objects):
    """A real server takes up to a second to see policies, in the order of their creation. So a last one is probed.

    Each binding is held to the case's namespace, since it outlives its deletion by as long.
    """
    here = {"spec.matchResources.namespaceSelector.matchLabels.case": own.name}
    probe = policy(own.name, "false", matchConstraints={"resourceRules": [rule("secrets")]})
    api.create(own.manifest({"case": own.name}))
    for obj in (*objects, probe, binding(own.name)):
        api.create(edited(obj, here) if obj["kind"].endswith("Binding") else obj)
    with api.uncompared():
        api.eventually(lambda: api.post(own.holding(manifest("v1", "Secret", "probe")), dryRun="All").code == 422)


def denial(answer):
    return answer.body["message"].partition("denied request: ")[2] if answer.code >= 400 else None


def verdicts(api, own, policies, actions=("Deny",), **reference):
    """The answer to a config map that only one of the policies sees, for each of them."""
    names = [f"p{i}" for i in range(len(policies))]
    bound = [
        binding(name, *actions, matchResources={"objectSelector": {"matchLabels": {"for": name}}}, **reference)
        for name in names
    ]
    named = [edited(each, {"metadata.name": name}) for each, name in zip(policies, names, strict=True)]
    install(api, own, *named, *bound)
    return [api.post(own.holding(config_map(labels={"for": name})), dryRun="All") for name in names]


def named(**expressions):
    return [{"name": name, "expression": expression} for name, expression in expressions.items()]


def annotated(expression, key="note"):
    return {"auditAnnotations": [{"key": key, "valueExpression": expression}]}


@cases(
    ("obj", "field"),
    {
        "broken syntax": (policy("p", "object.a =="), "validations[0].expression"),
        "an unknown name": (policy("p", "self.a == 1 && other"), "validations[0].expression"),
        "a result of any type": (policy("p", "object.immutable"), "validations[0].expression"),
        "a list": (policy("p", "[duration('1s')]"), "validations[0].expression"),
        "an optional value of any type": (policy("p", "object.?a.orValue(false)"), "validations[0].expression"),
        "parameters with no kind": (policy("p", "params.a == 1"), "validations[0].expression"),
        "no such field of a request": (policy("p", "request.uid == ''"), "validations[0].expression"),
        "no such field of a namespace": (policy("p", "namespaceObject.kind == ''"), "validations[0].expression"),
        "mixed types": (policy("p", "request.userInfo == 1"), "validations[0].expression"),
        "a list of text and of any type": (policy("p", "'a' in [object.a, 'b']"), "validations[0].expression"),
        "a map of any type and of text": (policy("p", "'a' in {'a': 'b', 'c': object.a}"), "validations[0].expression"),
        "a misused authorizer": (policy("p", "authorizer.check('get').allowed()"), "validations[0].expression"),
        "variables where there are none": (policy("p", "variables.a"), "validations[0].expression"),
        "no such variable": (policy("p", "variables.b", variables=named(a="true")), "validations[0].expression"),
        "the type of a variable": (policy("p", "variables.a", variables=named(a="[1]")), "validations[0].expression"),
        "a later variable": (policy("p", "true", variables=named(a="variables.b", b="1")), "variables[0].expression"),
        "a variable's name": (policy("p", "true", variables=named(**{"a-b": "1"})), "variables[0].name"),
        "a reserved name": (policy("p", "true", variables=named(namespace="1")), "variables[0].name"),
        "a variable with no name": (policy("p", "true", variables=named(**{"": "1"})), "variables[0].name"),
        "a variable in a match condition": (
            policy("p", "true", variables=named(a="true"), matchConditions=named(c="variables.a")),
            "matchConditions[0].expression",
        ),
        "a match condition that is text": (
            policy("p", "true", matchConditions=named(c=" 'a' ")),
            "matchConditions[0].expression",
        ),
        "too many match conditions": (
            policy("p", "true", matchConditions=named(**{f"c{i}": "true" for i in range(65)})),
            "matchConditions",
        ),
        "a blank message": (policy("p", {"expression": "true", "message": " "}), "validations[0].message"),
        "a message of two lines": (policy("p", {"expression": "true", "message": "a\nb"}), "validations[0].message"),
        **{
            title: (policy("p", {"expression": "true", "messageExpression": text}), "validations[0].messageExpression")
            for title, text in {
                "a blank message expression": " ",
                "a message that is no text": "object.metadata.name",
                "the authorizer in a message": "authorizer.path('/').check('get').reason()",
            }.items()
        },
        "an annotation that is a number": (policy("p", **annotated(" 1")), "auditAnnotations[0].valueExpression"),
        "a long annotation": (policy("p", **annotated(f"'{'a' * 5120}'")), "auditAnnotations[0].valueExpression"),
        "an annotation's key": (policy("p", **annotated("null", "a b")), "auditAnnotations[0].key"),
        "an annotation twice": (
            policy("p", auditAnnotations=annotated("null")["auditAnnotations"] * 2),
            "auditAnnotations[1].key",
        ),
        "the version of parameters": (
            policy("p", "true", paramKind={"apiVersion": "A_/1", "kind": "A"}),
            "paramKind.apiVersion",
        ),
        "the kind of parameters": (
            policy("p", "true", paramKind={"apiVersion": "v1", "kind": "A b"}),
            "paramKind.kind",
        ),
        "a resource name twice": (
            policy("p", "true", matchConstraints={"resourceRules": [rule("pods", resourceNames=["a", "a"])]}),
            "matchConstraints.resourceRules[0].resourceNames[1]",
        ),
    },
)
def test_a_policy_is_refused(api, obj, field):
    answer = api.rejects(obj, f"spec.{field}")
    if "Syntax error" not in answer.body["message"]:
        api.note([cause["message"] for cause in answer.body["details"]["causes"] if "\n" in cause["message"]])


def test_what_the_fake_cannot_compile_is_refused_by_name(api):
    with api.differs("An admission policy or match condition that names a protobuf type is refused."):
        answer = api.post(policy("p", "type(object) != google.protobuf.Duration"), dryRun="All")
    assert api.is_real or "fakecluster does not model" in answer.body["message"]
    assert api.post(policy("p", "true"), dryRun="All").code == 201


def test_messages_and_reasons(api, own):
    def failing(**fields):
        return policy("p", {"expression": " object.data.a == '2' ", **fields})

    answers = verdicts(
        api,
        own,
        [
            failing(),
            failing(message=" a is wrong ", reason="Forbidden"),
            failing(message="unused", messageExpression="'a is ' + object.data.a", reason="RequestEntityTooLarge"),
            failing(message="the fallback", messageExpression="'a is ' + object.data.absent"),
            failing(message="the fallback", messageExpression="'two\\nlines'"),
            failing(messageExpression="' '"),
            policy("p", "true", {"expression": "false", "message": "first"}, "false"),
            policy("p", "object.data.a == '1'"),
        ],
    )
    assert [answer.code for answer in answers] == [422, 403, 413, 422, 422, 422, 422, 201]


def test_the_variables_of_a_create(api, own):
    truths = [
        "object.kind == 'ConfigMap' && object.apiVersion == 'v1' && object.metadata.uid != ''",
        "oldObject == null && !has(oldObject.data)",
        "request.operation == 'CREATE' && request.dryRun && request.name == 'settings' && !has(request.subResource)",
        "request.kind.kind == 'ConfigMap' && request.requestResource.resource == 'configmaps'",
        "request.options.kind == 'CreateOptions' && 'system:masters' in request.userInfo.groups",
        "namespaceObject.metadata.labels['case'] == request.namespace && namespaceObject.status.phase == 'Active'",
        "!has(dyn(namespaceObject).kind) && !has(dyn(namespaceObject.metadata).managedFields)",
        "object.?data[?'b'].orValue('none') == 'none' && quantity(object.data.a).isLessThan(quantity('1k'))",
        "[object.data.a, dyn('b')].all(each, size(each) == 1) && [[], [1]][1][0] == 1",
    ]
    assert list(map(denial, verdicts(api, own, [policy("p", each) for each in truths]))) == [None] * len(truths)


def test_values_of_the_wrong_type(api, own):
    sources = [
        "has(dyn(request.userInfo.groups).a)",
        "size(dyn(request.dryRun)) == 1",
        "'%d'.format([object.kind]) == ''",
    ]
    assert all("resulted in error" in denial(each) for each in verdicts(api, own, [policy("p", s) for s in sources]))


def test_the_authorizer(api, own):
    nobody = "authorizer.serviceAccount('default', 'nobody')"
    answers = verdicts(
        api,
        own,
        [
            policy("p", "authorizer.requestResource.check('create').allowed()"),
            policy("p", f"!{nobody}.path('/healthz').check('get').allowed()"),
            policy("p", f"!{nobody}.group('').resource('pods').namespace('a').name('b').check('get').allowed()"),
            policy("p", "!authorizer.group('').resource('pods').labelSelector('a=b').check('list').errored()"),
            policy("p", f"{nobody}.group('apps').resource('deployments').subresource('scale').check('get').allowed()"),
            policy("p", "authorizer.group('').resource(' ').check('get').allowed()"),
            policy("p", "authorizer.serviceAccount('a', 'B').path('/').check('get').allowed()"),
            policy("p", "[1, 2, 3].all(each, authorizer.path('/' + string(each)).check('get').allowed())"),
        ],
    )
    assert [answer.code for answer in answers] == [201] * 4 + [422] * 4


def test_variables(api, own):
    answers = verdicts(
        api,
        own,
        [
            policy("p", "variables.b == 2", variables=named(a="int(object.data.a)", b="variables.a + 1")),
            policy("p", "has(variables.a)", variables=named(unused=BROKEN, a="1")),
            policy("p", "variables.b", variables=named(a=BROKEN, b="!variables.a")),
            policy("p", {"expression": "false", "messageExpression": "variables.a"}, variables=named(a="'computed'")),
        ],
    )
    assert [answer.code for answer in answers] == [201, 201, 422, 422]


FAULTY = [
    policy("p", BROKEN),
    policy("p", "object.data.a > 1"),
    policy("p", "oldObject.data.a == '1'"),
    policy("p", "oldObject.all(a, true)"),
    policy("p", "true", matchConditions=named(a=BROKEN, b="1 / size(object.data.absent) == 1")),
    policy("p", "true", **annotated("string(object.data.absent)")),
    policy("p", "true", paramKind={"apiVersion": "example.org/v1", "kind": "Absent"}),
]


@cases(
    ("failure_policy", "action", "codes"),
    {
        "denies": ("Fail", "Deny", [422] * 7),
        "is ignored": ("Ignore", "Deny", [201] * 7),
        "warns": ("Fail", "Warn", [201] * 5 + [422] * 2),
    },
)
def test_an_error(api, own, failure_policy, action, codes):
    def own_only(index):
        return {"matchLabels": {"for": f"p{index}"}}

    policies = [
        edited(each, {"spec.failurePolicy": failure_policy, "spec.matchConstraints.objectSelector": own_only(index)})
        for index, each in enumerate(FAULTY)
    ]
    held = [edited(each, {"spec.matchConstraints.namespaceSelector.matchLabels.case": own.name}) for each in policies]
    assert [answer.code for answer in verdicts(api, own, held, [action])] == codes


def test_match_conditions(api, own):
    conditions = [
        named(a="true", b="object.data.a == '1'"),
        named(a=BROKEN, b="false"),
        named(a="namespaceObject == null"),
    ]
    answers = verdicts(api, own, [policy("p", "false", matchConditions=each) for each in conditions])
    assert [answer.code for answer in answers] == [422, 201, 422]


def test_actions(api, own):
    twice = {"expression": "false", "message": "twice"}
    install(
        api,
        own,
        policy("p", "false", twice, twice),
        binding("p", "Warn", "Audit"),
        edited(binding("p", "Audit"), {"metadata.name": "audited"}),
        policy("unbound", "false"),
        binding("absent"),
    )
    answer = api.post(own.holding(config_map()))
    assert (answer.code, len(answer.warnings)) == (201, 2)


def test_parameters(api, own):
    references = {
        "by-name": {"name": "low", "namespace": "default"},
        "by-labels": {"selector": {"matchLabels": {"limit": "yes"}}, "namespace": "default"},
        "all-pass": {"selector": {"matchLabels": {"size": "high"}}, "namespace": "default"},
        "own-namespace": {"name": "low"},
        "may-be-absent": {"name": "absent", "parameterNotFoundAction": "Allow"},
        "none": None,
    }
    check = {"expression": "object.spec.replicas <= int(params.data.most)", "messageExpression": "string(params.kind)"}
    rules = {"resourceRules": [rule("deployments", "apps")]}
    bindings = [
        edited(
            binding("p", matchResources={"objectSelector": {"matchLabels": {"for": name}}}),
            {"metadata.name": name} | ({"spec.paramRef": {"parameterNotFoundAction": "Deny"} | given} if given else {}),
        )
        for name, given in references.items()
    ]
    limits = [
        config_map(name, {"most": most}, labels={"limit": "yes", "size": name})
        for name, most in (("low", "2"), ("high", "5"))
    ]
    install(api, own, *limits, policy("p", check, paramKind=CONFIG_MAP, matchConstraints=rules), *bindings)
    labelled = (edited(own.holding(deployment()), {"metadata.labels.for": name}) for name in references)
    assert [api.post(obj, dryRun="All").code for obj in labelled] == [422, 422, 201, 422, 201, 422]


def test_parameters_of_the_cluster(api, own):
    classes = {"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass"}
    reference = {"name": "system-node-critical", "parameterNotFoundAction": "Deny"}
    selected = {name: {"objectSelector": {"matchLabels": {"for": name}}} for name in "ab"}
    install(
        api,
        own,
        *(policy(name, "params.value < 5", paramKind=classes) for name in "ab"),
        binding("a", paramRef=reference, matchResources=selected["a"]),
        binding("b", paramRef=reference | {"namespace": "default"}, matchResources=selected["b"]),
    )
    first, second = (denial(api.post(own.holding(config_map(labels={"for": name})))) for name in "ab")
    assert "params.value" in first
    assert "must not be provided" in second


def test_updates_deletes_and_subresources(api, own):
    rules = [rule("deployments", "apps", operations=["UPDATE", "DELETE"]), rule("deployments/scale", "apps")]
    told = "'%s %s %s %d'.format([request.operation, request.kind.kind, request.options.kind, oldObject.spec.replicas])"
    check = {
        "expression": "object != null && object.spec.replicas > oldObject.spec.replicas",
        "messageExpression": told,
    }
    stored = own.holding(deployment())  # It comes first, so that it is cleared away after the policy.
    install(api, own, stored, policy("p", check, matchConstraints={"resourceRules": rules}), binding("p"))
    for subresource in ("", "scale"):
        assert api.call("PATCH", url(stored, subresource), {"spec": {"replicas": 1}}, MERGE).code == 422
    api.patch(stored, {"spec": {"replicas": 4}}, "scale")
    api.patch(stored, {"status": {"replicas": 1}}, "status")
    assert denial(api.call("DELETE", url(stored))) == "DELETE Deployment DeleteOptions 4"
    assert api.call("DELETE", collection(stored)).body["message"].startswith('deployments.apps "Unknown" is')


def test_what_is_matched(api, own):
    constraints = {
        "resourceRules": [rule("*", operations=["CREATE"])],
        "excludeResourceRules": [rule("configmaps", resourceNames=["free"]), rule("secrets"), rule("namespaces")],
    }
    narrowed = {"resourceRules": [rule("configmaps"), rule("pods")]}
    install(api, own, policy("p", "false", matchConstraints=constraints), binding("p", matchResources=narrowed))
    generated = edited(pod(), {"metadata": {"generateName": "web-"}})
    objects = [config_map(), config_map("free"), manifest("v1", "ServiceAccount", "a"), pod()]
    assert [api.post(own.holding(obj), dryRun="All").code for obj in objects] == [422, 201, 201, 422]
    assert api.post(config_map(), dryRun="All").code == 201
    with api.uncompared():
        assert api.post(own.holding(generated)).body["details"]["name"].startswith("web-")


def test_another_version_is_converted(api, own):
    constraints = {"resourceRules": [rule("horizontalpodautoscalers", "autoscaling", apiVersions=["v2"])]}
    told = "[string(object.apiVersion), request.requestKind.version, string(size(object.spec.metrics))].join(' ')"
    check = {"expression": "false", "messageExpression": told}
    install(api, own, policy("p", check, matchConstraints=constraints), binding("p"))
    spec = {"maxReplicas": 2, "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}}
    older = manifest("autoscaling/v1", "HorizontalPodAutoscaler", "web", spec=spec)
    assert denial(api.post(own.holding(older))) == "autoscaling/v2 v1 1"


def test_a_custom_object(api, own):
    define(api, version(record(size={"type": "number", "default": 2})))
    constraints = {"resourceRules": [rule("widgets", "example.com")]}
    check = {"expression": "object.spec.size > 2.5", "messageExpression": "string(type(object.spec.size) == int)"}
    install(api, own, policy("p", check, matchConstraints=constraints), binding("p"))
    assert denial(api.post(own.holding(widget()))) == "true"
