"""Finds each member's estimator, and keeps a connection to it for as long as the member is registered."""

from schedcore.descheduler.naming import Naming
from schedcore.estimator.client import Estimators
from schedcore.estimator.unschedulable import EstimateError, Unavailable
from schedcore.estimator.wire import Question
from schedcore.kube.api import ApiError, WatchingApi
from schedcore.kube.informer import Informers
from schedcore.model.objects import Key, Obj, dig, name_of
from schedcore.model.resources import CLUSTERS, SERVICES


class Directory:
    """Enter `clusters` to have connections follow the Cluster objects. Until it has synced, they are read directly."""

    def __init__(self, api: WatchingApi, estimators: Estimators, naming: Naming) -> None:
        self._api = api
        self._estimators = estimators
        self._naming = naming
        self.clusters = Informers(api, {CLUSTERS: ""})
        self.clusters.subscribe(CLUSTERS, self._on_cluster)

    async def ask(self, question: Question) -> int:
        """Raises EstimateError."""
        if question.cluster not in self._estimators:
            try:
                await self._connect(question.cluster)
            except (ApiError, ValueError) as error:
                raise EstimateError(f"cannot look it up: {error}") from None
        try:
            return await self._estimators.ask(question)
        except Unavailable:
            self._estimators.disconnect(question.cluster)  # It may have moved.
            raise

    async def _connect(self, cluster: str) -> None:
        key, naming = Key("", cluster), self._naming
        if cluster in naming.fixed:
            self._estimators.connect(cluster, [naming.fixed[cluster]])
        elif await self._api.find(CLUSTERS, key) if self.clusters.unready() else self.clusters.get(CLUSTERS, key):
            service = await self._api.find(SERVICES, naming.service(cluster))
            self._estimators.connect(cluster, naming.addresses(cluster, service))

    def _on_cluster(self, old: Obj | None, new: Obj | None) -> None:
        if old and (new is None or dig(old, "spec") != dig(new, "spec")):
            self._estimators.disconnect(name_of(old))
