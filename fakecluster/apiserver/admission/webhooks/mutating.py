"""Asks the mutating webhooks of a request in turn, and applies their patches. As `plugin/webhook/mutating`."""

from copy import deepcopy

from fakecluster.apiserver.admission.webhooks.configuration import MUTATING, Webhook, WebhookPlugin, configured
from fakecluster.apiserver.admission.webhooks.patches import patched, tidy_metadata
from fakecluster.apiserver.admission.webhooks.review import ask, failure_policy
from fakecluster.apiserver.attributes import Attributes, Reinvocation


class MutatingAdmissionWebhook(WebhookPlugin):
    name = "MutatingAdmissionWebhook"

    async def mutate(self, attributes: Attributes) -> None:
        """In the second round, a webhook that asks for it is called again if the object has changed since its call."""
        webhooks = configured(attributes, MUTATING)
        if not webhooks:
            return
        earlier = attributes.reinvocation
        state = earlier or Reinvocation()
        if earlier and earlier.result != attributes.obj:
            state.note_change()
        is_changed = False
        for webhook in webhooks:
            if (not earlier or webhook.id in state.outdated) and await _call(webhook, attributes, state):
                is_changed = True
        if is_changed and not earlier:
            state.result = deepcopy(attributes.obj)
            attributes.reinvocation = state


async def _call(webhook: Webhook, attributes: Attributes, state: Reinvocation) -> bool:
    """Returns whether the webhook changed the object."""
    versioned, before = await webhook.match(attributes), attributes.obj
    if versioned is None:
        return False
    with failure_policy(webhook, attributes):
        if patch := await ask(webhook, versioned, may_patch=True):
            attributes.obj = await patched(versioned, patch, webhook.name)
            tidy_metadata(attributes, before)
    if is_changed := attributes.obj != before:
        state.note_change()
    if webhook.spec.get("reinvocationPolicy") == "IfNeeded":
        state.up_to_date.add(webhook.id)
    return is_changed
