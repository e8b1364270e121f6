"""Each library creates, lists by selector, patches, meets a conflict, watches and deletes."""

import asyncio
import sys

import pytest

from tests.support.objects import deployment
from tests.support.rest import Rest

LABELLED = {"metadata": {"labels": {"tier": "front"}}}


def with_official(served):
    from kubernetes import client, config, watch

    with config.new_client_from_config(served.kubeconfig, persist_config=False) as connection:
        apps, core = client.AppsV1Api(connection), client.CoreV1Api(connection)
        created = apps.create_namespaced_deployment("default", deployment())
        assert apps.patch_namespaced_deployment_scale("web", "default", {"spec": {"replicas": 4}}).spec.replicas == 4
        with pytest.raises(client.ApiException, match="409"):
            apps.replace_namespaced_deployment("web", "default", created)
        watcher = watch.Watch()
        for event in watcher.stream(apps.list_namespaced_deployment, "default"):
            if event["object"].status.ready_replicas == 4:
                watcher.stop()
        assert len(core.list_namespaced_pod("default", label_selector="app in (web)", limit=3).items) == 3
        apps.delete_namespaced_deployment("web", "default")
        assert not served.exists(deployment())


def with_dynamic(served):
    from kubernetes import config, dynamic

    with config.new_client_from_config(served.kubeconfig, persist_config=False) as connection:
        client = dynamic.DynamicClient(connection, cache_file=f"{served.kubeconfig}.discovery")
        deployments = client.resources.get(api_version="apps/v1", kind="Deployment")
        deployments.server_side_apply(body=deployment(), field_manager="mine")
        with pytest.raises(dynamic.exceptions.ConflictError):
            deployments.server_side_apply(body=deployment(replicas=1), field_manager="theirs")
        deployments.patch(LABELLED, name="web", namespace="default")
        assert [each.metadata.name for each in deployments.get(label_selector="tier=front").items] == ["web"]
        deployments.delete("web", "default")
        assert not served.exists(deployment())


async def with_kubernetes_asyncio(served):
    from kubernetes_asyncio import client, config, watch

    async with await config.new_client_from_config(served.kubeconfig, persist_config=False) as connection:
        apps = client.AppsV1Api(connection)
        created = await apps.create_namespaced_deployment("default", deployment())
        await apps.patch_namespaced_deployment("web", "default", LABELLED)
        with pytest.raises(client.ApiException, match="409"):
            await apps.replace_namespaced_deployment("web", "default", created)
        async with watch.Watch().stream(apps.list_namespaced_deployment, "default", label_selector="tier") as events:
            async for event in events:
                if event["object"].status.ready_replicas == 3:
                    break
        await apps.delete_namespaced_deployment("web", "default")
    assert not served.exists(deployment())


def with_kr8s(served):
    import kr8s
    from kr8s.objects import Deployment

    api = kr8s.api(kubeconfig=served.kubeconfig)
    web = Deployment(deployment(), api=api)
    web.create()
    with pytest.raises(kr8s.ServerError, match="already exists"):
        Deployment(deployment(), api=api).create()
    web.scale(4)
    web.wait("jsonpath='{.status.readyReplicas}'=4")
    web.patch(LABELLED)
    assert [each.name for each in api.get("deployments", label_selector={"tier": "front"})] == ["web"]
    assert [each.ready() for each in web.pods()] == [True] * 4
    web.delete()
    assert not web.exists()


def with_lightkube(served):
    from lightkube import ApiError, Client, KubeConfig
    from lightkube.resources.apps_v1 import Deployment

    client = Client(KubeConfig.from_file(served.kubeconfig), field_manager="mine", trust_env=False)
    created = client.apply(Deployment.from_dict(deployment()))
    client.patch(Deployment, "web", LABELLED)
    with pytest.raises(ApiError, match="the object has been modified"):
        client.replace(created)
    assert client.wait(Deployment, "web", for_conditions=["Available"]).status.availableReplicas == 3
    assert [each.metadata.name for each in client.list(Deployment, labels={"tier": "front"}, chunk_size=1)] == ["web"]
    client.delete(Deployment, "web")
    assert not served.exists(deployment())
    client.close()


if __name__ == "__main__":
    library, kubeconfig = sys.argv[1:]
    if coroutine := globals()[f"with_{library}"](Rest(kubeconfig)):
        asyncio.run(coroutine)
