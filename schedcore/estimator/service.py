"""The estimator as a service, which gives no answer from objects that may be out of date."""

from contextlib import AbstractAsyncContextManager

import grpc

from schedcore.estimator.server import serve_estimator
from schedcore.estimator.unschedulable import Estimator, Unavailable
from schedcore.estimator.wire import Demand, Question, SetDemand
from schedcore.inventory.settings import Settings
from schedcore.kube.api import Api, ApiError
from schedcore.kube.informer import Informers
from schedcore.model import selectors
from schedcore.model.objects import is_deleting, key_of, uid_of
from schedcore.model.resources import PODS


class EstimatorService:
    """Its methods raise EstimateError, and Unavailable while the API server is lost."""

    def __init__(self, api: Api, informers: Informers, cluster: str, settings: Settings | None = None) -> None:
        self._api = api
        self._informers = informers
        self._estimator = Estimator(informers, cluster, settings=settings)

    def serve(
        self, host: str, port: int, tls: grpc.ServerCredentials | None = None
    ) -> AbstractAsyncContextManager[int]:
        return serve_estimator(
            self.unschedulable_replicas,
            host,
            port,
            available=self.available_replicas,
            sets=self.available_sets,
            tls=tls,
        )

    async def unschedulable_replicas(self, question: Question) -> int:
        """The API server must confirm each stuck pod, because a silent watch is not noticed at once.

        A descheduler would take running replicas for pods that have gone. Most answers are 0, and cost no request.
        """
        self._check_current()
        if not (stuck := set(map(uid_of, self._estimator.stuck_pods(question)))):
            return 0
        deployment = self._estimator.deployment(question)
        labels = selectors.as_query(deployment["spec"]["selector"])
        try:
            unplaced = await self._api.list(
                PODS, key_of(deployment).namespace, labelSelector=labels, fieldSelector="spec.nodeName="
            )
        except ApiError as error:
            raise Unavailable(f"cannot confirm the stuck pods: {error}") from None
        return sum(uid_of(pod) in stuck and not is_deleting(pod) for pod in unplaced)

    def available_replicas(self, demand: Demand) -> int:
        self._check_current()
        return self._estimator.available_replicas(demand)

    def available_sets(self, demand: SetDemand) -> int:
        self._check_current()
        return self._estimator.available_sets(demand)

    def _check_current(self) -> None:
        if why := self._informers.unready():
            raise Unavailable(f"not ready: {why}")
