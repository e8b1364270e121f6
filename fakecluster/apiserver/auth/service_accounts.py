"""The tokens of service accounts: what they claim, and whether that still holds. As `pkg/serviceaccount`."""

import uuid
from base64 import b64encode
from collections.abc import Mapping

from fakecluster import errors
from fakecluster.apiserver.auth.users import CREDENTIAL_ID, UserInfo, account_user, account_username, extra_of
from fakecluster.runtime.signing import ISSUER, LEGACY_CLAIM
from schedcore.kube.lister import Lister
from schedcore.model.objects import Key, Obj, dig, is_deleting, key_of, name_of, uid_of
from schedcore.model.resources import NODES, PODS, SECRETS, SERVICE_ACCOUNTS
from schedcore.model.times import parse_timestamp

BINDABLE = {"secret": SECRETS, "pod": PODS, "node": NODES}
"""What a token can be bound to, under the name of its claim."""
_LEEWAY = 60
"""The seconds by which a real server lets a token outlive its expiry, or an object's deletion."""
_PROJECTED_SECONDS, _EXTENDED_SECONDS = 3607, 365 * 86400
"""A pod's token that asks for the first lasts for the second, as with `--service-account-extend-token-expiration`."""
_INVALIDATED = "service account token has been invalidated"
_MISMATCHES = {
    "secret": "secret UID ({}) does not match service account secret ref claim ({})",
    "pod": "pod UID ({}) does not match service account pod ref claim ({})",
    "node": "node UID ({}) does not match service account node ref claim ({})",
}


class InvalidToken(Exception):
    """Its text is what a TokenReview reports."""


def new_claims(account: Obj, bound: Mapping[str, Obj], audiences: list[str], seconds: int, now: int) -> Obj:
    references = {name: _reference(obj) for name, obj in {"serviceaccount": account, **bound}.items()}
    private: Obj = {"namespace": key_of(account).namespace, **references}
    if "pod" in bound and seconds == _PROJECTED_SECONDS and set(audiences) == {ISSUER}:
        private["warnafter"], seconds = now + seconds, _EXTENDED_SECONDS
    times = {"iat": now, "nbf": now, "exp": now + seconds}
    subject = {"sub": account_username(key_of(account)), "kubernetes.io": private}
    return {"iss": ISSUER, "aud": audiences, "jti": str(uuid.uuid4()), **times, **subject}


def user_of(claims: Obj, cluster: Lister, now: float) -> UserInfo:
    """For a token of the TokenRequest API, whose signature is checked. Raises InvalidToken."""
    if now + _LEEWAY < claims["nbf"]:
        raise InvalidToken("service account token is not valid yet")
    if now - _LEEWAY > claims["exp"]:
        raise InvalidToken("service account token has expired")
    private = claims["kubernetes.io"]
    key, uid = Key(private["namespace"], private["serviceaccount"]["name"]), private["serviceaccount"]["uid"]
    account = _account(cluster, key)
    if uid_of(account) != uid:
        raise InvalidToken(f"service account UID ({uid_of(account)}) does not match claim ({uid})")
    if _is_long_deleted(account, now):
        raise InvalidToken(f"service account {key} has been deleted")
    if name := next((name for name in BINDABLE if name in private), None):  # A pod's node is only for information.
        resource, reference = BINDABLE[name], private[name]
        obj = cluster.get(resource, Key(key.namespace if resource.namespaced else "", reference["name"]))
        if obj and uid_of(obj) != reference["uid"]:
            raise InvalidToken(_MISMATCHES[name].format(uid_of(obj), reference["uid"]))
        if obj is None or _is_long_deleted(obj, now):
            raise InvalidToken(_INVALIDATED)
    extra = {
        f"authentication.kubernetes.io/{name}-{field}": [value]
        for name in ("pod", "node")
        for field, value in private.get(name, {}).items()
    }
    return account_user(key, uid, extra_of(extra | {CREDENTIAL_ID: [f"JTI={claims['jti']}"]}))


def legacy_user_of(token: str, claims: Obj, cluster: Lister) -> UserInfo:
    """For the token of a Secret, whose signature is checked. Raises InvalidToken."""
    namespace, secret_name, name, uid = (
        claims[LEGACY_CLAIM + each]
        for each in ("namespace", "secret.name", "service-account.name", "service-account.uid")
    )
    secret = cluster.get(SECRETS, Key(namespace, secret_name))
    if secret is None or is_deleting(secret):
        raise InvalidToken("Token has been invalidated")
    if dig(secret, "data", "token") != b64encode(token.encode()).decode():
        raise InvalidToken("Token does not match server's copy")
    account = _account(cluster, key := Key(namespace, name))
    if is_deleting(account):
        raise InvalidToken(f"ServiceAccount {key} has been deleted")
    if uid_of(account) != uid:
        raise InvalidToken(f"ServiceAccount UID ({uid_of(account)}) does not match claim ({uid})")
    return account_user(key, uid)


def _account(cluster: Lister, key: Key) -> Obj:
    account = cluster.get(SERVICE_ACCOUNTS, key)
    if account is None:
        raise InvalidToken(errors.not_found(SERVICE_ACCOUNTS, key.name).message)
    return account


def _reference(obj: Obj) -> Obj:
    return {"name": name_of(obj), **({"uid": uid_of(obj)} if uid_of(obj) else {})}


def _is_long_deleted(obj: Obj, now: float) -> bool:
    return is_deleting(obj) and parse_timestamp(obj["metadata"]["deletionTimestamp"]) < now - _LEEWAY
