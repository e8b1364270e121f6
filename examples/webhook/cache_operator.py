"""Makes a Deployment for each Cache. Its webhooks fill in the image, and refuse an even number of replicas."""

import os

import kopf
from kubernetes import client, config


@kopf.on.startup()
def connect(settings, **_):
    config.load_config()
    settings.posting.enabled = False
    settings.scanning.disabled = True
    host, _, port = os.environ["WEBHOOK_ADDRESS"].partition(":")
    settings.admission.server = kopf.WebhookServer(
        addr=host, port=int(port), certfile=os.environ["WEBHOOK_PEM"], pkeyfile=os.environ["WEBHOOK_PEM"]
    )


@kopf.on.mutate("caches")
def default(spec, patch, **_):
    if "image" not in spec:
        patch.spec["image"] = "redis:7"


@kopf.on.validate("caches")
def check(spec, **_):
    if spec["replicas"] % 2 == 0:
        raise kopf.AdmissionError("a quorum needs an odd number of replicas", code=422)


@kopf.on.create("caches")
def deploy(name, namespace, spec, **_):
    labels = {"cache": name}
    template = {"metadata": {"labels": labels}, "spec": {"containers": [{"name": "cache", "image": spec["image"]}]}}
    wanted = {"replicas": spec["replicas"], "selector": {"matchLabels": labels}, "template": template}
    deployment = {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name}, "spec": wanted}
    kopf.append_owner_reference(deployment)
    client.AppsV1Api().create_namespaced_deployment(namespace, deployment)
