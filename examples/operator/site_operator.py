"""Keeps a Deployment for each Site."""

import kopf
from kubernetes import client, config


@kopf.on.startup()
def connect(settings, **_):
    config.load_kube_config()
    settings.posting.enabled = False


@kopf.on.create("sites")
@kopf.on.update("sites")
def deploy(name, namespace, spec, **_):
    template = {"metadata": {"labels": {"site": name}}, "spec": {"containers": [{"name": "web", "image": "nginx"}]}}
    wanted = {"replicas": spec["replicas"], "selector": {"matchLabels": {"site": name}}, "template": template}
    deployment = {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name}, "spec": wanted}
    kopf.append_owner_reference(deployment)
    try:
        client.AppsV1Api().create_namespaced_deployment(namespace, deployment)
    except client.ApiException as error:
        if error.status != 409:
            raise
        client.AppsV1Api().patch_namespaced_deployment(name, namespace, deployment)
