"""RBAC: random roles, bindings and requests"""

import os
import random
import re
from collections import Counter

import pytest

from tests.support.access import RBAC, binding, granted, role, rule
from tests.support.rest import collection

SEEDS = int(os.environ.get("FAKECLUSTER_RBAC_SEEDS", "2"))
REVIEWS = "/apis/authorization.k8s.io/v1/subjectaccessreviews"
NAMESPACES = ["default", "kube-public"]
VERBS = ["get", "list", "update", "patch", "delete", "create"]
GROUPS = ["", "apps"]
RESOURCES = ["pods", "pods/status", "deployments", "deployments/scale", "namespaces"]
NAMES = ["a", "b"]
URLS = ["/logs", "/logs/a", "/logsmore", "/other"]
METHODS = {"get": "GET", "list": "GET", "update": "PUT", "patch": "PATCH", "delete": "DELETE", "create": "POST"}


class World:
    """Its users and roles have the seed in their names, so the real server's caches cannot mix two worlds up."""

    def __init__(self, seed):
        self.rng, self.prefix = random.Random(seed), f"s{seed}"
        self.teams = [f"{self.prefix}-team-{i}" for i in range(2)]
        self.accounts = [f"{namespace}/{self.prefix}" for namespace in NAMESPACES]
        self.people = [f"{self.prefix}-user-{i}" for i in range(2)]
        self.users = [*self.people, *(f"system:serviceaccount:{each.replace('/', ':')}" for each in self.accounts)]

    def some(self, values, *odd):
        return self.rng.sample([*values, *odd], self.rng.randint(1, 2))

    def rule(self, is_namespaced):
        if not is_namespaced and self.rng.random() < 0.2:
            return {"verbs": self.some(["get", "post"], "*"), "nonResourceURLs": self.some(URLS, "/logs/*", "/logs*")}
        names = {"resourceNames": self.some(NAMES, "*", "default")} if self.rng.random() < 0.3 else {}
        resources = self.some(RESOURCES, "*", "*", "*/status", "*/scale", "pods/*")
        return {
            "verbs": self.some(VERBS, "*", "*"),
            "apiGroups": self.some(GROUPS, "*"),
            "resources": resources,
        } | names

    def role(self, name, namespace, most=3):
        return role(name, [self.rule(bool(namespace)) for _ in range(self.rng.randint(1, most))], namespace)

    def binding(self, name, namespace):
        of = f"{self.prefix}-{self.rng.randrange(5)}"  # The last one does not exist.
        subjects = [*(f"User:{each}" for each in self.users), *(f"Group:{each}" for each in self.teams)]
        subjects += [f"ServiceAccount:{each}" for each in (*self.accounts, *[self.prefix] * bool(namespace))]
        is_local = namespace and self.rng.random() < 0.5
        return binding(name, role(of, [], namespace) if is_local else of, *self.some(subjects), namespace=namespace)

    def objects(self):
        for namespace in ("", *NAMESPACES):
            yield from (self.role(f"{self.prefix}-{i}", namespace) for i in range(4))
            yield from (self.binding(f"{self.prefix}-{i}", namespace) for i in range(6))
        writer = role(
            f"{self.prefix}-writer", [rule("create", "roles rolebindings clusterroles clusterrolebindings", RBAC)]
        )
        yield from (writer, binding(f"{self.prefix}-writer", writer, *(f"User:{each}" for each in self.users)))

    def headers(self):
        teams = {"Impersonate-Group": self.rng.choice(self.teams)} if self.rng.random() < 0.5 else {}
        return {"Impersonate-User": self.rng.choice(self.users), **teams}

    def access(self):
        choice = self.rng.choice
        if self.rng.random() < 0.15:
            return {"nonResourceAttributes": {"verb": choice(["get", "post"]), "path": choice(URLS)}}
        resource, _, subresource = choice(RESOURCES).partition("/")
        scope = {"namespace": choice(["", *NAMESPACES]), "name": choice(["", "default", *NAMES])}
        what = {"verb": choice(VERBS), "group": choice(GROUPS), "resource": resource, "subresource": subresource}
        return {"resourceAttributes": what | scope}

    def request(self):
        """In a version that is not served, so what is allowed gets 404 and changes nothing."""
        ((kind, asked),) = self.access().items()
        if kind == "nonResourceAttributes":
            return asked["verb"].upper(), asked["path"]
        root = f"/apis/{asked['group']}/v9" if asked["group"] else "/api/v9"
        scope = f"/namespaces/{asked['namespace']}" if asked["namespace"] else ""
        steps = asked["resource"], asked["name"], asked["name"] and asked["subresource"]
        return METHODS[asked["verb"]], f"{root}{scope}/{'/'.join(steps)}".rstrip("/")


def wait_for_caches(api, world):
    """Each cache is filled in order, so once it has the last object of its kind it has all."""
    for namespace in ("", "default"):
        user = f"{world.prefix}-last{namespace}"
        api.create(*granted(user, f"User:{user}", [rule("get", "marks")], namespace))
        spec = {"user": user, "resourceAttributes": {"verb": "get", "resource": "marks", "namespace": "default"}}
        api.eventually(lambda spec=spec: api.ok("POST", REVIEWS, {"spec": spec})["status"]["allowed"])


def refusal(answer):
    """Without the roles that are missing, which a real server lists in the order of a hash table."""
    return re.split(": RBAC: |; resolution errors", answer.body["message"])[0] if answer.code == 403 else None


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(SEEDS))
def test_the_decisions_agree(api, seed):
    world, decisions = World(seed), []
    with api.uncompared():
        api.create(*world.objects())
        wait_for_caches(api, world)
        for _ in range(100):
            spec = {"user": world.rng.choice(world.users), "groups": world.some(world.teams, "none"), **world.access()}
            decisions.append(["review", str(spec), api.ok("POST", REVIEWS, {"spec": spec})["status"]["allowed"]])
            request, headers = world.request(), world.headers()
            decisions.append(["request", str((request, headers)), refusal(api.call(*request, headers=headers)) or True])
        for _ in range(50):
            namespace, headers = world.rng.choice(["", *NAMESPACES]), world.headers()
            made = world.role("made", namespace, 1) if world.rng.random() < 0.7 else world.binding("made", namespace)
            answer = api.call("POST", collection(made), made, headers=headers, dryRun="All")
            decisions.append(["grant", str((made, headers)), answer.code == 201 or refusal(answer) or answer.code])
    outcomes = Counter((kind, decision is True) for kind, _, decision in api.note(decisions))
    assert len(outcomes) == 6, "a world that allows or refuses everything shows nothing"
