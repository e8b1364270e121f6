import os

import pytest
from aiohttp import web
from yarl import URL

from schedcore.kube import proxy
from schedcore.kube.api import ApiError
from schedcore.model.resources import PODS
from schedcore.process.serving import serve
from tests.schedcore.kube.loopback import NAME, Relay, scripted


@pytest.fixture(autouse=True)
def _no_proxy_of_the_developer(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


@pytest.mark.parametrize(
    ("no_proxy", "server", "is_direct"),
    [
        ("", "api.example.test", False),
        ("", "LocalHost:6443", True),
        ("", "127.8.0.1", True),
        ("", "[::1]:6443", True),
        ("", "[::ffff:127.0.0.1]", True),
        ("*", "api.example.test", True),
        ("example.test", "example.test", True),
        ("other.test, Example.Test ,", "api.example.test", True),
        ("example.test", "badexample.test", False),
        (".example.test", "api.example.test", True),
        (".example.test", "example.test", False),
        ("*.example.test", "api.example.test", True),
        ("*.example.test", "example.test", False),
        ("example.test:6443", "api.example.test:6443", True),
        ("example.test:6443", "api.example.test", False),
        ("example.test:443", "api.example.test", True),
        ("192.0.2.0/24", "192.0.2.7:6443", True),
        ("192.0.2.9/24", "192.0.2.7", True),
        ("192.0.2.0/24,2001:db8::/32,no/range", "198.51.100.7", False),
        ("192.0.2.0/24", "api.example.test", False),
        ("2.7", "192.0.2.7", False),
        ("192.0.2.7", "192.0.2.7:6443", True),
        ("192.0.2.7:443", "192.0.2.7:6443", False),
        ("2001:db8::/32", "[2001:db8::7]", True),
        ("2001:db8:0::7", "[2001:db8::7]:6443", True),
        ("[2001:db8::7]:6443", "[2001:db8::7]:6443", True),
        ("[2001:db8::7]:6443", "[2001:db8::7]", False),
    ],
)
def test_which_servers_are_reached_directly(monkeypatch, no_proxy, server, is_direct):
    monkeypatch.setenv("https_proxy", "proxy.test:3128")
    monkeypatch.setenv("NO_PROXY", no_proxy)
    assert proxy.from_environment(URL(f"https://{server}")) == (None if is_direct else URL("http://proxy.test:3128"))


def test_each_scheme_has_its_own_variable(monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", "http://proxy.test")
    chosen = [proxy.from_environment(URL(f"{scheme}://{NAME}")) for scheme in ("http", "https")]
    assert chosen == [URL("http://proxy.test"), None]


async def test_the_environments_proxy_is_used_but_never_for_loopback(tmp_path, monkeypatch):
    async with scripted(tmp_path) as server, Relay(server.port, "http") as relay:
        monkeypatch.setenv("HTTPS_PROXY", f"http://me:secret@127.0.0.1:{relay.port}")
        for cluster in ({}, {"server": f"https://{NAME}"}):
            async with server.client({"token": "mine"}, cluster) as api:
                await api.list(PODS)
    (greeting,) = relay.greetings
    assert greeting.startswith(f"CONNECT {NAME}:443 ".encode())
    assert (b"Basic bWU6c2VjcmV0" in greeting, b"mine" in greeting, server.tokens()) == (True, False, ["mine"] * 2)


@pytest.mark.parametrize("protocol", ["http", "socks5"])
async def test_proxy_url_wins_over_the_environment(tmp_path, monkeypatch, protocol):
    monkeypatch.setenv("NO_PROXY", "*")
    async with scripted(tmp_path) as server, Relay(server.port, protocol) as relay:
        cluster = {"server": f"https://{NAME}", "proxy-url": f"{protocol}://127.0.0.1:{relay.port}"}
        async with server.client(cluster=cluster) as api:
            assert await api.list(PODS) == []
    assert [NAME.encode() in greeting for greeting in relay.greetings] == [True]


async def test_a_proxys_refusal_does_not_show_its_password(tmp_path):
    async def refuse(request):
        return web.Response(status=407)

    async with (
        scripted(tmp_path) as server,
        serve(refuse) as port,
        server.client(cluster={"proxy-url": f"http://me:secret@127.0.0.1:{port}"}) as api,
    ):
        with pytest.raises(ApiError, match=r"the proxy answered 407 Proxy Authentication Required$") as raised:
            await api.list(PODS)
    assert "secret" not in raised.value.message
