"""Puts a token into each Secret that asks for one, and deletes the Secret when its account is gone.

As `pkg/controller/serviceaccount/tokens_controller.go`.
"""

from base64 import b64decode, b64encode
from collections.abc import Iterable

from fakecluster.runtime.controller import Context, Controller, Watch, changed, only
from fakecluster.runtime.credentials import certificates
from fakecluster.runtime.edits import save, with_annotations
from fakecluster.runtime.signing import LEGACY_CLAIM, LEGACY_ISSUER, unverified
from schedcore.model.indexes import Index
from schedcore.model.objects import Key, Obj, annotations_of, key_of, name_of, uid_of
from schedcore.model.resources import SECRETS, SERVICE_ACCOUNTS

_NAME, _UID = "kubernetes.io/service-account.name", "kubernetes.io/service-account.uid"


def _account_of(secret: Obj) -> Key | None:
    is_token = secret.get("type") == "kubernetes.io/service-account-token"
    return Key(key_of(secret).namespace, annotations_of(secret).get(_NAME, "")) if is_token else None


_BY_ACCOUNT = Index(SECRETS, lambda secret: [str(account)] if (account := _account_of(secret)) else [])


class TokensController(Controller):
    def __init__(self, cluster: Context) -> None:
        super().__init__(cluster)
        self._signer = cluster.signer

    def watches(self) -> Iterable[Watch]:
        return only(SECRETS, _account_of), changed(SERVICE_ACCOUNTS, uid_of, self._secrets_of)

    def _secrets_of(self, account: Obj) -> Iterable[Key]:
        return map(key_of, self.lister.find(_BY_ACCOUNT, str(key_of(account))))

    async def reconcile(self, key: Key) -> None:
        secret = self.lister.get(SECRETS, key)
        if secret is None or (account_key := _account_of(secret)) is None:
            return
        account = self.lister.get(SERVICE_ACCOUNTS, account_key)
        if account is None or (annotations_of(secret).get(_UID) or uid_of(account)) != uid_of(account):
            await self.api.delete(SECRETS, secret)
            return
        data, wanted = secret.get("data", {}), {"ca.crt": certificates().authority_pem}
        if not data.get("namespace"):
            wanted["namespace"] = key.namespace.encode()
        if not data.get("token") or self._is_of_another_cluster(b64decode(data["token"]), account):
            wanted["token"] = self._token(account, key).encode()
        fresh = data | {name: b64encode(value).decode() for name, value in wanted.items()}
        if fresh != data:
            await save(self.api, SECRETS, secret, with_annotations(secret | {"data": fresh}, {_UID: uid_of(account)}))

    def _is_of_another_cluster(self, token: bytes, account: Obj) -> bool:
        """Whether it came with its account in a snapshot or a dump, which hold no signing key."""
        text = token.decode(errors="replace")
        _, claims = unverified(text) or ({}, {})
        return claims.get(f"{LEGACY_CLAIM}service-account.uid") == uid_of(account) and not self._signer.is_genuine(text)

    def _token(self, account: Obj, secret: Key) -> str:
        private = {
            "namespace": secret.namespace,
            "secret.name": secret.name,
            "service-account.name": name_of(account),
            "service-account.uid": uid_of(account),
        }
        subject = f"system:serviceaccount:{secret.namespace}:{name_of(account)}"
        claims = {LEGACY_CLAIM + name: value for name, value in private.items()}
        return self._signer.sign({"iss": LEGACY_ISSUER, "sub": subject, **claims})
