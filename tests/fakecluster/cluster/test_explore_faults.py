"""`explore_faults`: which rounds there are, what each does, and what a failure says."""

from contextlib import suppress

import pytest
import urllib3

from fakecluster import FakeCluster
from tests.support.objects import config_map
from tests.support.rest import JSON_PATCH, MERGE, Rest, collection, url

SETTINGS = config_map()
MAPS = collection(SETTINGS)
CHANGE = {"data": {"a": "2"}}


@pytest.fixture
def original():
    with FakeCluster(controllers="none") as cluster:
        cluster.apply([SETTINGS, config_map("other")])
        yield cluster


def outcomes(original, body, **options):
    """What `body` returns in each round, or "closed" if its connection was."""
    found = []
    for cluster in original.explore_faults(**options):
        with Rest(cluster.kubeconfig) as rest:
            try:
                found.append(body(rest, cluster))
            except urllib3.exceptions.ProtocolError:
                found.append("closed")
    return found


def at_its_version(cluster):
    return {"resourceVersion": cluster.get("cm", "settings")["metadata"]["resourceVersion"]}


def version_step(cluster):
    return [{"op": "replace", "path": "/metadata/resourceVersion", "value": at_its_version(cluster)["resourceVersion"]}]


READ, WRITE = [429, 500, "closed"], [429, 500, "closed", "closed"]
REQUESTS = {
    "get": (lambda rest, cluster: rest.call("GET", url(SETTINGS)), [200, *READ]),
    "create": (lambda rest, cluster: rest.post(config_map("new")), [201, *WRITE]),
    "refused create": (lambda rest, cluster: rest.post(SETTINGS), [409, *READ]),
    "update": (lambda rest, cluster: rest.put(cluster.get("cm", "settings")), [200, 409, *WRITE]),
    "unconditional update": (lambda rest, cluster: rest.put(SETTINGS), [200, *WRITE]),
    "patch": (lambda rest, cluster: rest.call("PATCH", url(SETTINGS), CHANGE, MERGE), [200, *WRITE]),
    "conditional patch": (
        lambda rest, cluster: rest.call("PATCH", url(SETTINGS), {"metadata": at_its_version(cluster)}, MERGE),
        [200, 409, *WRITE],
    ),
    "conditional JSON patch": (
        lambda rest, cluster: rest.call("PATCH", url(SETTINGS), version_step(cluster), JSON_PATCH),
        [200, 409, *WRITE],
    ),
    "delete": (lambda rest, cluster: rest.call("DELETE", url(SETTINGS)), [200, *WRITE]),
    "conditional delete": (
        lambda rest, cluster: rest.call("DELETE", url(SETTINGS), {"preconditions": at_its_version(cluster)}),
        [200, 409, *WRITE],
    ),
}


@pytest.mark.parametrize(("send", "codes"), REQUESTS.values(), ids=REQUESTS)
def test_a_request_gets_only_the_faults_that_a_real_server_could_give_it(original, send, codes):
    assert outcomes(original, lambda rest, cluster: send(rest, cluster).code) == codes


def test_only_a_lost_reply_has_taken_effect_and_the_original_is_untouched(original):
    def create(rest, cluster):
        with suppress(urllib3.exceptions.ProtocolError):
            rest.post(config_map("new"))
        return len(cluster.list("cm", "default"))

    assert outcomes(original, create) == [3, 2, 2, 2, 3]
    assert len(original.list("cm", "default")) == 2


def test_each_request_is_hit_in_turn_and_once(original):
    def three(rest, cluster):
        rest.call("GET", "/version")
        return [rest.call("GET", path).code for path in (url(SETTINGS), MAPS, url(SETTINGS))]

    assert outcomes(original, three, faults="500")[1:] == [[500, 200, 200], [200, 500, 200], [200, 200, 500]]
    assert outcomes(original, three, faults=["429"], verb="list", resource="cm")[1:] == [[200, 429, 200]]
    assert outcomes(original, three, only="500 get configmaps 2") == [[200, 200, 500]]


def test_a_watch_is_cut_or_has_expired(original):
    def first_event(rest, cluster):
        version = rest.ok("GET", MAPS)["metadata"]["resourceVersion"]
        with rest.watch(MAPS, resourceVersion=version) as events:
            cluster.apply(config_map("new"))
            event = next(events, None)
        return event and (event["type"], event["object"].get("code"))

    faults = ["cut-watch", "cut-watch-late", "expired"]
    assert outcomes(original, first_event, faults=faults) == [("ADDED", None), None, None, ("ERROR", 410)]


def test_a_later_page_has_expired(original):
    def second_page(rest, cluster):
        token = rest.ok("GET", MAPS, limit=1)["metadata"]["continue"]
        return rest.call("GET", MAPS, limit=1, **{"continue": token}).code

    assert outcomes(original, second_page, faults="expired") == [200, 410]


def updating(retry):
    def body(rest, cluster):
        stale = rest.get(SETTINGS) | CHANGE
        if rest.put(stale).code == 409:
            assert rest.put(retry(stale, rest.get(SETTINGS))).code == 200
        return cluster.get("cm", "settings")["data"]

    return body


def with_version(obj, version):
    return obj | {"metadata": obj["metadata"] | {"resourceVersion": version}}


@pytest.mark.parametrize(
    "retry",
    [
        lambda stale, fresh: with_version(stale, fresh["metadata"]["resourceVersion"]),
        lambda stale, fresh: with_version(stale, None),
    ],
    ids=["with the new version", "with none"],
)
def test_sending_the_old_object_again_loses_an_update(original, retry):
    with pytest.raises(AssertionError, match=r'(?s)an update is lost.*only="conflict update configmaps 1"'):
        outcomes(original, updating(retry), faults="conflict")


@pytest.mark.parametrize(
    "retry",
    [
        lambda stale, fresh: fresh | CHANGE,
        lambda stale, fresh: with_version(SETTINGS | CHANGE, fresh["metadata"]["resourceVersion"]),
    ],
    ids=["read again", "a manifest that is meant to replace all"],
)
def test_a_right_retry_loses_nothing(original, retry):
    assert outcomes(original, updating(retry), faults="conflict") == [CHANGE["data"]] * 2


@pytest.mark.parametrize(
    ("method", "media_type", "bodies"),
    [
        ("PUT", "application/json", lambda old, version: (with_version(SETTINGS | CHANGE, version), SETTINGS | CHANGE)),
        ("PATCH", MERGE, lambda old, version: (old | CHANGE, with_version(old | CHANGE, None))),
        ("PATCH", MERGE, lambda old, version: (CHANGE | {"metadata": {"resourceVersion": version}}, CHANGE)),
    ],
    ids=["a built object", "a patch with the whole object", "a conditional patch"],
)
def test_forcing_the_refused_write_loses_an_update(original, method, media_type, bodies):
    def force(rest, cluster):
        old = rest.get(SETTINGS)
        for body in bodies(old, old["metadata"]["resourceVersion"]):
            if rest.call(method, url(SETTINGS), body, media_type).code == 200:
                break

    with pytest.raises(AssertionError, match="an update is lost"):
        outcomes(original, force, faults="conflict")


def test_an_object_that_was_made_anew_has_no_update_to_lose(original):
    def remake(rest, cluster):
        if rest.put(rest.get(SETTINGS) | CHANGE).code == 409:
            rest.ok("DELETE", url(SETTINGS))
            rest.post(SETTINGS)
        return rest.put(rest.get(SETTINGS) | CHANGE).code

    assert outcomes(original, remake, only="conflict update configmaps 1") == [200]


def test_a_client_from_outside_the_loop_is_pointed_out(original, capsys):
    with Rest(original.kubeconfig) as rest:
        for _ in original.explore_faults():
            rest.get(SETTINGS)
            break
    assert "Make clients inside the loop" in capsys.readouterr().err


def test_a_loop_that_ends_early_says_where_and_keeps_its_cluster(original, capsys):
    with original.as_default():
        for cluster in original.explore_faults():
            with Rest(cluster.kubeconfig) as rest:
                if rest.call("GET", url(SETTINGS)).code == 500:
                    break
    assert "a 500 at get number 1 of configmaps (GET /api/v1/namespaces/default/configmaps/settings)" in (
        capsys.readouterr().err
    )
    assert [request.code for request in cluster.requests] == [500]
    original.close()
    with pytest.raises(RuntimeError, match="closed"):
        cluster.list("cm")


@pytest.mark.parametrize(
    ("body", "options", "message"),
    [
        (lambda rest, cluster: cluster.list("cm"), {}, "no client sent the round's cluster a request"),
        (lambda rest, cluster: rest.get(SETTINGS), {"faults": "conflict"}, "none of the chosen faults can happen"),
        (lambda rest, cluster: rest.get(SETTINGS), {"only": "500 get configmaps 2"}, "never made the request"),
    ],
)
def test_trying_no_fault_is_no_pass(original, body, options, message):
    with pytest.raises(AssertionError, match=message):
        outcomes(original, body, **options)


def test_a_request_that_is_not_repeated_is_reported(original):
    cached = []

    def body(rest, cluster):
        cached[:] = cached or rest.list(SETTINGS)
        return rest.call("GET", url(SETTINGS)).code

    with pytest.warns(UserWarning, match='1 of 2 faults were not tried.*"500 list configmaps 1"'):
        assert outcomes(original, body, faults="500") == [200, 200, 500]


@pytest.mark.parametrize(
    "options", [{"faults": "conflicts"}, {"only": "3"}, {"only": "501 get pods 1"}, {"verb": "put"}]
)
def test_a_misspelt_option_is_refused_at_once(original, options):
    with pytest.raises(ValueError, match=r"choose from|names no round"):
        original.explore_faults(**options)
