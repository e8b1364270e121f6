"""Roles and their bindings. As `pkg/registry/rbac`."""

from fakecluster.apiserver.attributes import Attributes
from fakecluster.apiserver.auth import escalation
from fakecluster.apiserver.kinds.shared import require_matching
from fakecluster.apiserver.kinds.strategy import Strategy, fill
from fakecluster.validation import names
from fakecluster.validation.field import Field
from fakecluster.validation.metadata import validate_selector
from schedcore.model.objects import Obj, key_of

_GROUP = "rbac.authorization.k8s.io"
_GROUP_OF_SUBJECT = {"ServiceAccount": "", "User": _GROUP, "Group": _GROUP}


class Role(Strategy):
    """Also the strategy of ClusterRole."""

    name_rule = staticmethod(names.path_segment)
    allows_create_on_update = True

    def prepare_for_create(self, obj: Obj, attributes: Attributes) -> None:
        escalation.check_role(obj, attributes)

    def prepare_for_update(self, obj: Obj, old: Obj, attributes: Attributes) -> None:
        escalation.check_role(obj, attributes)

    def validate(self, obj: Field) -> None:
        for rule in obj["rules"]:
            _validate_rule(rule, is_namespaced=bool(key_of(obj.value).namespace))
        if obj["aggregationRule"].is_set:
            selectors = obj["aggregationRule"]["clusterRoleSelectors"]
            selectors.require("at least one clusterRoleSelector required if aggregationRule is non-nil")
            for selector in selectors:
                if not validate_selector(selector):
                    selector.invalid("invalid label selector.")


class RoleBinding(Strategy):
    """Also the strategy of ClusterRoleBinding."""

    name_rule = staticmethod(names.path_segment)
    allows_create_on_update = True

    def default(self, obj: Obj) -> None:
        fill(obj["roleRef"], apiGroup=_GROUP)
        for subject in obj.get("subjects", ()):
            if group := _GROUP_OF_SUBJECT.get(subject["kind"]):
                fill(subject, apiGroup=group)

    def prepare_for_create(self, obj: Obj, attributes: Attributes) -> None:
        escalation.check_binding(obj, attributes)

    def prepare_for_update(self, obj: Obj, old: Obj, attributes: Attributes) -> None:
        escalation.check_binding(obj, attributes)

    def validate(self, obj: Field) -> None:
        role, is_namespaced = obj["roleRef"], bool(key_of(obj.value).namespace)
        role["apiGroup"].one_of((_GROUP,))
        role["kind"].one_of(("Role", "ClusterRole") if is_namespaced else ("ClusterRole",))
        require_matching(role["name"], names.path_segment)
        for subject in obj["subjects"]:
            _validate_subject(subject, is_namespaced)

    def validate_update(self, obj: Field, old: Obj, subresource: str) -> None:
        self.validate(obj)
        if obj["roleRef"].value != old["roleRef"]:
            obj["roleRef"].invalid("cannot change roleRef")


def _validate_rule(rule: Field, is_namespaced: bool) -> None:
    rule["verbs"].require("verbs must contain at least one value")
    if urls := rule["nonResourceURLs"]:
        if is_namespaced:
            urls.invalid("namespaced rules cannot apply to non-resource URLs")
        if rule["apiGroups"] or rule["resources"] or rule["resourceNames"]:
            urls.invalid("rules cannot apply to both regular resources and non-resource URLs")
    else:
        rule["apiGroups"].require("resource rules must supply at least one api group")
        rule["resources"].require("resource rules must supply at least one resource")


def _validate_subject(subject: Field, is_namespaced: bool) -> None:
    kind = subject["kind"]
    if subject["name"].require() and kind.value == "ServiceAccount":
        subject["name"].matches(names.subdomain)
    if kind.one_of(_GROUP_OF_SUBJECT):
        subject["apiGroup"].one_of((_GROUP_OF_SUBJECT[kind.value],))
    if kind.value == "ServiceAccount" and not is_namespaced:
        subject["namespace"].require()
