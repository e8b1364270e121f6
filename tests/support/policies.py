"""Builders for admission policies."""

from tests.support.objects import manifest

VERSION = "admissionregistration.k8s.io/v1"


def rule(resource, group="", **fields):
    return {"apiGroups": [group], "apiVersions": ["v1"], "operations": ["*"], "resources": [resource], **fields}


def policy(name, *validations, **spec):
    """On config maps, unless `matchConstraints` says otherwise. A validation may be just its expression."""
    checks = [{"expression": each} if isinstance(each, str) else each for each in validations]
    spec = {"matchConstraints": {"resourceRules": [rule("configmaps")]}, "validations": checks, **spec}
    return manifest(VERSION, "ValidatingAdmissionPolicy", name, spec=spec)


def binding(name, *actions, **spec):
    spec = {"policyName": name, "validationActions": list(actions or ["Deny"]), **spec}
    return manifest(VERSION, "ValidatingAdmissionPolicyBinding", name, spec=spec)
