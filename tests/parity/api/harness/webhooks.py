"""The webhooks of a parity case. What they are sent is compared, as the API server's answers are."""

from tests.support.objects import manifest, pod
from tests.support.webhooks import WebhookServer, allow, configuration, rule

_PHASES = ("Mutating", "Validating")
_PROBE = manifest("v1", "PodTemplate", "probe", {"labels": {"probe": "yes"}}, template={"spec": pod()["spec"]})


class Hooks(WebhookServer):
    def install(self, api, *objects):
        """Returns once the server's caches hold these configurations and no older ones."""
        fields = {"rules": [rule("podtemplates")], "objectSelector": {"matchLabels": {"probe": "yes"}}}
        probes = [configuration(phase, self.hook(phase.lower(), allow, **fields), name="probe") for phase in _PHASES]

        def are_probes_called():
            self.calls.clear()
            api.post(_PROBE, dryRun="All")
            return {call.path.partition("?")[0] for call in self.calls} >= {f"/{phase.lower()}" for phase in _PHASES}

        with api.uncompared():
            api.create(*objects, *probes)
            api.eventually(are_probes_called)
        api.varies(str(self.port))
        self.calls.clear()

    def mutating(self, api, handler=None, rules=None, **fields):
        self.install(api, configuration("Mutating", self.hook("m", handler, rules, **fields)))

    def validating(self, api, handler=None, rules=None, **fields):
        self.install(api, configuration("Validating", self.hook("v", handler, rules, **fields)))

    def both(self, api, *rules, **fields):
        hooks = (self.hook(name, allow, list(rules), **fields) for name in "mv")
        self.install(api, *map(configuration, _PHASES, hooks))

    def forget_retries(self):
        """The real server tries a write on its cached object first, and so may show a webhook an old version again."""
        first = {}
        for call in self.calls:
            first.setdefault((call.path, call.review["request"]["oldObject"]["metadata"]["resourceVersion"]), call)
        self.calls = list(first.values())

    def seen(self, api):
        """Compares the calls since the last look, and returns the name of the webhook of each."""
        calls, self.calls = self.calls, []
        for request in (call.review["request"] for call in calls):
            if request["kind"]["kind"] in ("Binding", "Scale"):  # The fake tracks no managers on these.
                for obj in filter(None, (request["object"], request["oldObject"])):
                    obj["metadata"].pop("managedFields", None)
        api.note({"calls": [{"path": call.path, "review": call.review} for call in calls]})
        return [call.path[1:].partition("?")[0] for call in calls]
