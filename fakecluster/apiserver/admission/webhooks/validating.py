"""Asks all the validating webhooks of a request at once. As `plugin/webhook/validating`."""

import asyncio

from fakecluster.apiserver.admission.versioned import Versioned
from fakecluster.apiserver.admission.webhooks.configuration import VALIDATING, Webhook, WebhookPlugin, configured
from fakecluster.apiserver.admission.webhooks.review import ask, failure_policy
from fakecluster.apiserver.attributes import Attributes
from schedcore.kube.api import ApiError


class ValidatingAdmissionWebhook(WebhookPlugin):
    name = "ValidatingAdmissionWebhook"

    async def validate(self, attributes: Attributes) -> None:
        """A real server reports the refusal that comes first. This is the first in order, so that runs repeat."""
        webhooks = configured(attributes, VALIDATING)
        matching = [(webhook, versioned) for webhook in webhooks if (versioned := await webhook.match(attributes))]
        for refusal in await asyncio.gather(*(_verdict(*each) for each in matching)) if matching else ():
            if refusal:
                raise refusal


async def _verdict(webhook: Webhook, versioned: Versioned) -> ApiError | None:
    try:
        with failure_policy(webhook, versioned.attributes):
            await ask(webhook, versioned, may_patch=False)
    except ApiError as refusal:
        return refusal
    return None
