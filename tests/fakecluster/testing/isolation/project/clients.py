"""Each function configures one client as programs do, and returns a function that creates a ConfigMap with it."""

import asyncio
import os
import subprocess
from functools import partial
from importlib import import_module
from pathlib import Path

_run = asyncio.new_event_loop().run_until_complete


def official(load=True):
    from kubernetes import client, config

    if load:
        try:
            config.load_incluster_config()
        except config.ConfigException:
            config.load_kube_config()
    api = client.CoreV1Api()
    return lambda name: api.create_namespaced_config_map("default", {"metadata": {"name": name}})


def _asynchronous(library, load=True):
    async def connect():
        if load:
            await import_module(f"{library}.config").load_kube_config()
        return import_module(f"{library}.client").CoreV1Api()

    api = _run(connect())

    async def create(name):
        await api.create_namespaced_config_map("default", {"metadata": {"name": name}})

    return lambda name: _run(create(name))


def kr8s():
    import kr8s

    api = kr8s.api()
    return lambda name: kr8s.objects.ConfigMap({"metadata": {"name": name}}, api=api).create()


def lightkube():
    from lightkube import Client
    from lightkube.resources.core_v1 import ConfigMap

    client = Client()
    return lambda name: client.create(ConfigMap.from_dict({"metadata": {"name": name}}))


def _program(*command):
    variables = os.environ.copy()
    return lambda name: subprocess.run([word.format(name) for word in command], env=variables, check=True, timeout=120)


aio, kubernetes_asyncio = partial(_asynchronous, "kubernetes.aio"), partial(_asynchronous, "kubernetes_asyncio")
kubectl = partial(_program, "kubectl", "create", "configmap", "{}")
helm = partial(_program, "helm", "install", "{}", str(Path(__file__).with_name("chart")))

GENERATED = [official, aio, kubernetes_asyncio]
LIBRARIES = [*GENERATED, kr8s, lightkube]
PROGRAMS = [kubectl, helm]


def connect(kinds):
    return [kind() for kind in kinds]


def check(cluster, clients, prefix):
    """Each client's write reaches the cluster."""
    for number, create in enumerate(clients):
        create(f"{prefix}-{number}")
        cluster.get("ConfigMap", f"{prefix}-{number}")
