import asyncio

import pytest

from schedcore.kube.api import ApiError
from tests.schedcore.extender.harness import WANTS, addresses, extender
from tests.support.objects import pod


async def test_concurrent_binds_share_no_address(cluster):
    names = [f"web-{i}" for i in range(20)]
    cluster.apply([pod(name, annotations=WANTS) for name in names])
    async with extender(cluster) as running:
        errors = await asyncio.gather(*map(running.bind, names))
    assert sorted(errors) == [""] * 3 + ["Network net no free IPs"] * 17
    assert sorted(addresses(cluster)) == ["192.0.2.1", "192.0.2.2", "192.0.2.3"]


async def test_a_restart_forgets_no_address(cluster):
    for name in ("first", "second"):
        cluster.apply(pod(name, annotations=WANTS))
        async with extender(cluster) as running:
            assert await running.bind(name) == ""
    assert addresses(cluster) == ["192.0.2.1", "192.0.2.2"]


async def test_binds_that_are_refused(cluster):
    cluster.apply([pod(annotations=WANTS), pod("placed", nodeName="b")])
    async with extender(cluster) as running:
        assert await running.bind("ghost") == 'pods "ghost" not found'
        assert await running.bind("web", PodUID="earlier") == "pod default/web with UID earlier no longer exists"
        assert await running.bind("web", on="b") == "Network is empty"
        assert await running.bind("placed") == 'pod placed is already assigned to node "b"'
        assert await running.bind("") == "the request has no PodName"
    assert "nodeName" not in cluster.get("pod", "web")["spec"]


@pytest.mark.parametrize(
    ("code", "written", "readable", "error", "next_address"),
    [
        pytest.param(403, False, True, "no luck", "192.0.2.1", id="refused"),
        pytest.param(0, False, True, "no luck", "192.0.2.1", id="request lost"),
        pytest.param(0, True, True, "", "192.0.2.2", id="reply lost"),
        pytest.param(0, False, False, "no luck", "192.0.2.2", id="outcome unknown"),
    ],
)
async def test_a_failed_write_frees_the_address_only_if_it_is_known_to_have_failed(
    cluster, code, written, readable, error, next_address
):
    cluster.apply([pod("first", annotations=WANTS), pod("second", annotations=WANTS)])
    attempted = False

    async def meddle(method, path, send):
        nonlocal attempted
        if "/leases" in path or (method == "GET" and (readable or not attempted)):
            return await send()
        attempted = True
        if written:
            await send()
        raise ApiError(code, "", "no luck")

    async with extender(cluster) as running:
        await running.bind("ghost")  # The first bind of a term does the fencing.
        running.api.meddle = meddle
        assert await running.bind("first") == error
        running.api.meddle = None
        assert await running.bind("second") == ""
    assert addresses(cluster)[-1] == next_address


async def test_a_bind_that_arrives_late_cannot_land(cluster):
    """Its address has been given to another pod by then."""
    cluster.apply([pod("first", annotations=WANTS), pod("second", annotations=WANTS)])
    held = []

    async def hold_back(method, path, send):
        if not path.endswith("/binding"):
            return await send()
        held.append(send)
        raise ApiError(0, "", "timed out")

    async with extender(cluster) as running:
        running.api.meddle = hold_back
        assert await running.bind("first") == "timed out"
        running.api.meddle = None
        assert await running.bind("second") == ""
        with pytest.raises(ApiError) as refusal:
            await held[0]()
    assert (refusal.value.code, addresses(cluster)) == (409, ["192.0.2.1"])
