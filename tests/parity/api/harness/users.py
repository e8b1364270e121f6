"""Gives a case a user of its own, and roles for it."""

from tests.support.access import RULES_REVIEWS, acting_as, granted


def grant(api, user, rules, namespace=""):
    """Returns the headers of the user, once the real server's caches show the role and its binding."""
    with api.uncompared():
        api.create(*granted(user, f"User:{user}", rules, namespace))
    until(api, user, lambda status: all(each in status["resourceRules"] + status["nonResourceRules"] for each in rules))
    return acting_as(user)


def until(api, user, holds):
    """Wait until the status of the user's rules review is as wanted."""
    review = {"spec": {"namespace": "default"}}
    with api.uncompared():
        api.eventually(lambda: holds(api.ok("POST", RULES_REVIEWS, review, headers=acting_as(user))["status"]))
