"""Lets the official client's connections to the stable address outlast the `ApiClient` that opened them.

Each `ApiClient` has a pool of its own, so a test that makes one would pay more for a TLS handshake than for its
cluster. An idle connection belongs to no cluster and no user, because each request is routed and authenticated anew.
"""

from functools import wraps
from types import ModuleType
from typing import Any

from yarl import URL

from fakecluster.cluster.imports import ImportWatcher
from fakecluster.runtime.owner import Owner


def share(stable_url: str) -> None:
    address, owner = URL(stable_url), Owner()

    def patch(rest: ModuleType) -> None:
        plain, initialize = rest.urllib3.PoolManager, rest.RESTClientObject.__init__
        shared = plain()

        class Sharing(plain):  # type: ignore[valid-type,misc]
            def connection_from_pool_key(self, pool_key: Any, request_context: dict[str, Any]) -> Any:
                """The key holds the client's settings, so only clients that would connect alike get the same pool."""
                is_stable = (pool_key.key_host, pool_key.key_port) == (address.host, address.port)
                # A certificate identifies a whole connection, and a forked child must leave its parent's alone.
                if is_stable and not pool_key.key_cert_file and owner.is_here:
                    return shared.connection_from_pool_key(pool_key, request_context)
                return super().connection_from_pool_key(pool_key, request_context)

        @wraps(initialize)
        def sharing(client: Any, *arguments: Any, **options: Any) -> None:
            initialize(client, *arguments, **options)
            if type(client.pool_manager) is plain:  # It is neither for a proxy nor a mock.
                client.pool_manager.__class__ = Sharing

        rest.RESTClientObject.__init__ = sharing

    ImportWatcher(["kubernetes.client.rest"], patch).start()
