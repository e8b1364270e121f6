"""Bearer tokens. As `k8s.io/apiserver/pkg/authentication/token/tokenfile`."""

import hmac

from fakecluster.apiserver.auth.users import ADMIN, UserInfo
from fakecluster.runtime.credentials import new_token


class Tokens:
    """The tokens that one cluster accepts."""

    def __init__(self) -> None:
        self.admin = new_token()

    def authenticate(self, token: str) -> UserInfo | None:
        return ADMIN if hmac.compare_digest(token.encode(errors="replace"), self.admin.encode()) else None
