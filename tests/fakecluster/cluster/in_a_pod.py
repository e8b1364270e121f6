"""Asks who the user is, through the in-cluster loader of each Python client. It is also a program."""

import asyncio
import logging
import sys
from contextlib import closing

REVIEW = {"apiVersion": "authentication.k8s.io/v1", "kind": "SelfSubjectReview"}


def official():
    from kubernetes import client, config

    config.load_incluster_config()
    with client.ApiClient() as api:
        return client.AuthenticationV1Api(api).create_self_subject_review(REVIEW).status.user_info.username


def asynchronous():
    from kubernetes_asyncio import client, config

    async def ask():
        config.load_incluster_config()
        async with client.ApiClient() as api:
            return (await client.AuthenticationV1Api(api).create_self_subject_review(REVIEW)).status.user_info.username

    return asyncio.run(ask())


def with_kr8s():
    import kr8s.asyncio

    async def ask():
        api = await kr8s.asyncio.api(kubeconfig="/no/such/file")
        async with api.call_api("POST", REVIEW["apiVersion"], url="selfsubjectreviews", json=REVIEW) as response:
            user = response.json()["status"]["userInfo"]["username"]
        await api._session.aclose()
        return user

    return asyncio.run(ask())


def with_lightkube():
    from lightkube import Client, KubeConfig
    from lightkube.resources.authentication_v1 import SelfSubjectReview

    with closing(Client(KubeConfig.from_service_account())) as client:
        assert client.namespace == "tools"
        return client.create(SelfSubjectReview()).status.userInfo.username


def with_kopf():
    import kopf
    from kubernetes import client

    users = set()
    for login in (kopf.login_with_service_account, kopf.login_via_client):
        info = login(settings=kopf.OperatorSettings(), logger=logging.getLogger())
        configuration = client.Configuration(info.server, {"BearerToken": f"Bearer {info.token}"})
        configuration.ssl_ca_cert = client.Configuration.get_default_copy().ssl_ca_cert
        with client.ApiClient(configuration) as api:
            users.add(client.AuthenticationV1Api(api).create_self_subject_review(REVIEW).status.user_info.username)
    return " ".join(users)


LOADERS = {each.__name__: each for each in (official, asynchronous, with_kr8s, with_lightkube, with_kopf)}

if __name__ == "__main__":
    print(*(LOADERS[name]() for name in sys.argv[1:] or LOADERS))
