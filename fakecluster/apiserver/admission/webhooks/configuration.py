"""The configured webhooks, and which of them a request goes to. As `plugin/webhook/generic`."""

from typing import NamedTuple

from fakecluster import errors
from fakecluster.apiserver.admission.match_conditions import webhook_matches
from fakecluster.apiserver.admission.matching import Criteria, is_exempt
from fakecluster.apiserver.admission.plugin import Plugin
from fakecluster.apiserver.admission.versioned import Versioned
from fakecluster.apiserver.attributes import Attributes, Operation
from fakecluster.apiserver.cel.errors import EvalError
from schedcore.model.objects import Obj, name_of
from schedcore.model.resources import Resource

_API_VERSION = "admissionregistration.k8s.io/v1"
MUTATING = Resource(_API_VERSION, "mutatingwebhookconfigurations", "MutatingWebhookConfiguration", False)
VALIDATING = Resource(_API_VERSION, "validatingwebhookconfigurations", "ValidatingWebhookConfiguration", False)


class Webhook(NamedTuple):
    id: tuple[str, str]
    """The name of its configuration, and its own."""
    spec: Obj
    criteria: Criteria

    @property
    def name(self) -> str:
        return self.id[1]

    @property
    def ignores_failure(self) -> bool:
        return self.spec.get("failurePolicy") == "Ignore"

    async def match(self, attributes: Attributes) -> Versioned | None:
        """The request as this webhook is to see it, or None if it is not to be called. Raises ApiError."""
        served = self.criteria.match(attributes)
        if served is None or attributes.webhooks.skips(self.spec["clientConfig"]):
            return None
        versioned, conditions = await Versioned.of(attributes, served), self.spec.get("matchConditions")
        try:
            is_wanted = not conditions or await webhook_matches(conditions, attributes, versioned.request())
        except EvalError as error:
            if self.ignores_failure:
                return None
            raise errors.forbidden(attributes.resource, attributes.name, str(error)) from None
        return versioned if is_wanted else None


class WebhookPlugin(Plugin):
    def handles(self, resource: Resource, subresource: str, operation: Operation) -> bool:
        return not is_exempt(resource)


def configured(attributes: Attributes, configurations: Resource) -> list[Webhook]:
    """In the order of their configurations' names, and then as they are listed."""
    return attributes.cluster.derived(configurations, _webhooks_of)


def _webhooks_of(configurations: list[Obj]) -> list[Webhook]:
    return [
        Webhook((name_of(configuration), spec["name"]), spec, Criteria(spec, spec.get("rules", ())))
        for configuration in sorted(configurations, key=name_of)
        for spec in configuration.get("webhooks", ())
    ]
