"""What a kubeconfig says about being let in."""

import asyncio
import json
import sys
from base64 import urlsafe_b64encode

import psutil
import pytest

from schedcore.errors import InputError
from schedcore.kube.api import ApiError
from schedcore.kube.client import HttpApi
from schedcore.kube.endpoint import Endpoint
from schedcore.model.resources import PODS
from tests.schedcore.kube.loopback import NAME, authority, encoded, kubeconfig, refusal, scripted, until

VERSION = "client.authentication.k8s.io/v1"
PLUGIN = """
import json, os, pathlib, sys, time
folder = pathlib.Path(sys.argv[0]).parent
with open(folder / "runs", "a") as runs:
    print(json.dumps({"pid": os.getpid(), "arguments": sys.argv[1:], **os.environ}), file=runs)
while (folder / "hold").exists():
    time.sleep(0.005)
number = len((folder / "runs").read_text().splitlines())
print((folder / "output").read_text().replace("NUMBER", str(number)))
"""


def plugin(folder, status=None, **config):
    """A user whose plugin gives this status. NUMBER in it counts the runs."""
    (folder / "plugin").write_text(f"#!{sys.executable} -S\n{PLUGIN}")
    (folder / "plugin").chmod(0o755)
    reply = {"apiVersion": VERSION, "kind": "ExecCredential", "status": status or {"token": "run-NUMBER"}}
    (folder / "output").write_text(json.dumps(reply))
    return {"exec": {"apiVersion": VERSION, "command": "./plugin", "interactiveMode": "Never", "env": None, **config}}


def runs(folder):
    lines = (folder / "runs").read_text().splitlines() if (folder / "runs").exists() else []
    return list(map(json.loads, lines))


async def test_a_token_file_is_trimmed_and_read_again(tmp_path):
    (tmp_path / "token").write_text("first\n")
    async with scripted(tmp_path) as server, server.client({"tokenFile": "token", "token": "old"}) as api:
        for text in (None, " second\r\n", ""):
            if text is not None:
                (tmp_path / "token").write_text(text)
            await api.list(PODS)
        (tmp_path / "token").unlink()
        await api.list(PODS)
    assert server.tokens() == ["first", "second", "second", "second"]


async def test_a_pod_follows_its_rotated_token_and_trusts_an_intermediate(tmp_path, monkeypatch):
    intermediate = authority().create_child_ca()
    intermediate.cert_pem.write_to_path(tmp_path / "ca.crt")
    (tmp_path / "token").write_text("first")
    async with scripted(tmp_path, issuer=intermediate) as server:
        monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
        monkeypatch.setenv("KUBERNETES_SERVICE_PORT", str(server.port))
        async with HttpApi(Endpoint.in_cluster(tmp_path)) as api:
            await api.list(PODS)
            (tmp_path / "token").write_text("second")
            await api.list(PODS)
    assert server.tokens() == ["first", "second"]


async def test_an_intermediate_as_the_authority_vouches_for_its_own_servers_alone(tmp_path):
    intermediate = authority().create_child_ca()
    cluster = {"certificate-authority-data": encoded(intermediate.cert_pem)}
    async with scripted(tmp_path, issuer=intermediate) as server, server.client(cluster=cluster) as api:
        assert await api.list(PODS) == []
    async with scripted(tmp_path) as server, server.client(cluster=cluster) as api:
        with pytest.raises(ApiError, match="CERTIFICATE_VERIFY_FAILED"):
            await api.list(PODS)


async def test_the_servers_name_is_checked_unless_that_is_off(tmp_path):
    async with scripted(tmp_path) as server:
        for cluster in ({"tls-server-name": NAME}, {"tls-server-name": "other.test", "insecure-skip-tls-verify": True}):
            async with server.client(cluster=cluster) as api:
                await api.list(PODS)
        async with server.client(cluster={"tls-server-name": "other.test"}) as api:
            with pytest.raises(ApiError, match="CERTIFICATE_VERIFY_FAILED"):
                await api.list(PODS)


@pytest.mark.parametrize("in_files", [False, True])
async def test_a_client_certificate_is_shown_and_no_plugin_is_run(tmp_path, in_files):
    own, user = authority().issue_cert("me.test"), plugin(tmp_path)
    for field, blob in {"client-certificate": own.cert_chain_pems[0], "client-key": own.private_key_pem}.items():
        blob.write_to_path(tmp_path / field)
        user |= {field: field} if in_files else {f"{field}-data": encoded(blob)}
    async with scripted(tmp_path) as server, server.client(user) as api:
        await api.list(PODS)
    assert (server.seen[0].certificate["subjectAltName"], runs(tmp_path)) == ((("DNS", "me.test"),), [])


async def test_a_password_and_an_auth_provider(tmp_path):
    token = "e30." + urlsafe_b64encode(b'{"exp": 99999999999}').decode().rstrip("=") + ".e30"
    provider = {"name": "oidc", "config": {"id-token": token}}
    async with scripted(tmp_path) as server:
        for user in ({"username": "me", "password": "secret"}, {"auth-provider": provider}):
            async with server.client(user) as api:
                await api.list(PODS)
    assert server.tokens() == ["Basic bWU6c2VjcmV0", token]


async def test_impersonation(tmp_path):
    user = {"as": "ann", "as-uid": "7", "as-groups": ["a", "b"], "as-user-extra": {"example.test/team": ["x", "y"]}}
    async with scripted(tmp_path) as server, server.client(user) as api:
        await api.list(PODS)
    assert [f"{name}: {value}" for name, value in server.seen[0].headers.items() if "Impersonate" in name] == [
        "Impersonate-User: ann",
        "Impersonate-Uid: 7",
        "Impersonate-Group: a",
        "Impersonate-Group: b",
        "Impersonate-Extra-example.test%2Fteam: x",
        "Impersonate-Extra-example.test%2Fteam: y",
    ]


async def test_callers_share_one_run_of_a_plugin_which_blocks_nothing(tmp_path):
    (tmp_path / "hold").touch()
    async with scripted(tmp_path) as server, server.client(plugin(tmp_path)) as api:
        impatient, *others = (asyncio.create_task(api.list(PODS)) for _ in range(5))
        await until(lambda: runs(tmp_path))
        impatient.cancel()
        (tmp_path / "hold").unlink()
        await asyncio.gather(*others)
        await api.list(PODS)
    assert server.tokens() == ["run-1"] * 5


@pytest.mark.parametrize(("expiry", "second"), [("2000-01-01T00:00:00Z", "run-2"), ("2999-01-01T00:00:00Z", "run-1")])
async def test_a_plugin_runs_once_for_a_tokens_life(tmp_path, expiry, second):
    user = plugin(tmp_path, {"token": "run-NUMBER", "expirationTimestamp": expiry})
    async with scripted(tmp_path) as server, server.client(user) as api:
        await api.list(PODS)
        await api.list(PODS)
    assert server.tokens() == ["run-1", second]


async def test_a_plugin_runs_again_after_a_401_once_for_all_callers(tmp_path):
    async with scripted(tmp_path) as server, server.client(plugin(tmp_path)) as api:
        together = asyncio.Barrier(3)

        async def unauthorized(request):
            await together.wait()
            return refusal(401)

        server.replies += [unauthorized] * 3
        await asyncio.gather(*(api.list(PODS) for _ in range(3)))
        assert server.tokens() == ["run-1"] * 3 + ["run-2"] * 3
        server.replies += [refusal(401), refusal(401)]
        with pytest.raises(ApiError, match="refused with 401"):
            await api.list(PODS)


async def test_a_plugins_new_certificate_is_shown_on_a_new_connection(tmp_path):
    def issue(name):
        own = authority().issue_cert(name)
        pems = {"clientCertificateData": own.cert_chain_pems[0], "clientKeyData": own.private_key_pem}
        return plugin(tmp_path, {field: blob.bytes().decode() for field, blob in pems.items()})

    async with scripted(tmp_path) as server, server.client(issue("first.test")) as api:
        await api.list(PODS)
        issue("second.test")
        server.replies.append(refusal(401))
        await api.list(PODS)
    shown = [each.certificate["subjectAltName"][0][1] for each in server.seen]
    assert (shown, server.tokens()) == (["first.test", "first.test", "second.test"], [""] * 3)


async def test_what_a_plugin_is_told(tmp_path):
    user = plugin(tmp_path, args=["a b"], env=[{"name": "REGION", "value": "east"}], provideClusterInfo=True)
    extensions = [{"name": "client.authentication.k8s.io/exec", "extension": {"audience": "us"}}]
    async with scripted(tmp_path) as server, server.client(user, {"extensions": extensions}) as api:
        await api.list(PODS)
    (run,) = runs(tmp_path)
    cluster = {
        "server": f"https://127.0.0.1:{server.port}",
        "certificate-authority-data": encoded(authority().cert_pem),
        "config": {"audience": "us"},
    }
    info = {"apiVersion": VERSION, "kind": "ExecCredential", "spec": {"interactive": False, "cluster": cluster}}
    assert (run["arguments"], run["REGION"], json.loads(run["KUBERNETES_EXEC_INFO"])) == (["a b"], "east", info)


@pytest.mark.parametrize(
    ("status", "config", "words"),
    [
        (None, {"command": "./gone", "installHint": "Install it."}, "gone failed: it was not found. Install it."),
        (None, {"command": "false"}, "false failed: its exit code was 1"),
        (None, {"command": "true"}, "its output is no ExecCredential"),
        (None, {"apiVersion": f"{VERSION}beta1"}, f"it answered in {VERSION}, and was asked for {VERSION}beta1"),
        ({"clientKeyData": "key"}, {}, "it must give a token, or a certificate with its key"),
    ],
)
async def test_a_plugin_that_fails_is_named_and_nothing_is_sent(tmp_path, status, config, words):
    async with scripted(tmp_path) as server, server.client(plugin(tmp_path, status, **config)) as api:
        with pytest.raises(ApiError, match=words):
            await api.list(PODS)
    assert server.seen == []


async def test_a_plugin_does_not_outlive_its_client(tmp_path):
    (tmp_path / "hold").touch()
    async with scripted(tmp_path) as server, server.client(plugin(tmp_path)) as api:
        call = asyncio.create_task(api.list(PODS))
        await until(lambda: runs(tmp_path))
        call.cancel()
    assert not psutil.pid_exists(runs(tmp_path)[0]["pid"])


@pytest.mark.parametrize(
    ("cluster", "user", "words"),
    [
        ({"server": None}, {}, "the cluster 'here' on line 1: Object missing required field `server`"),
        ({"server": "ftp://127.0.0.1"}, {}, "is not an http or https URL"),
        ({"proxy-url": "ftp://127.0.0.1"}, {}, "proxy-url is not an http, https or socks5 URL"),
        ({"certificate-authority-data": "AAAA"}, {}, "its certificate-authority, client-certificate or client-key"),
        ({"certificate-authority": "gone.crt"}, {}, "gone.crt"),
        ({}, {"tokenFile": "gone"}, "No such file"),
        ({}, {"as-groups": ["a"]}, "need `as`"),
        ({}, {"as": "ann", "as-groups": "a"}, r"Expected `array`, got `str` - at `\$.as-groups`"),
    ],
)
def test_a_bad_kubeconfig_is_refused_with_its_cause(tmp_path, cluster, user, words):
    with pytest.raises(InputError, match=f"kubeconfig: not a usable kubeconfig: .*{words}"):
        Endpoint.from_kubeconfig(kubeconfig(tmp_path, {"server": "https://127.0.0.1:1"} | cluster, user))
