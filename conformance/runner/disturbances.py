"""What may befall the subject during a step: a restart, an outage, or a fault in its next write."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial

from conformance.runner.run import ScenarioRun
from conformance.scenario.model import Step

RECOVERY_SECONDS = 35
"""client-go waits for up to 30 s before it tries a lost server again."""


@asynccontextmanager
async def disturbed(run: ScenarioRun, step: Step) -> AsyncIterator[None]:
    """When the block has ended, the subject is back and the clusters are at rest."""
    if not step.during:
        yield
        return
    at, environment = step.source["during"], run.environment
    await run.sync_extenders(at)
    async with AsyncExitStack() as stack:
        if step.during == "restart":
            await run.stop_estimator()
            for deployed in run.extenders:
                await deployed.stop()
        elif step.during == "outage":
            assert run.link
            stack.enter_context(run.link.cut())
        else:
            assert environment.faults
            stack.enter_context(environment.faults.hit_next_write(step.during))
        run.is_subject_away = step.during in ("restart", "outage")
        yield
        if step.during == "outage" and environment.faults:
            environment.faults.expire_watches()
    run.is_subject_away = False
    for deployed in run.extenders if step.during == "restart" else ():
        await deployed.start()
        await deployed.until_started()
    await run.eventually(partial(run.sync_extenders, at), RECOVERY_SECONDS)
    await run.settle(at)
