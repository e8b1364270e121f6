"""A kopf operator: each Widget gets a ConfigMap, and leaves word when it goes."""

import kopf
from kubernetes import client, config


@kopf.on.create("example.com", "widgets")
def made(name, namespace, **_):
    child = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}}
    kopf.adopt(child)
    client.CoreV1Api(config.new_client_from_config()).create_namespaced_config_map(namespace, child)
    return {"child": name}


@kopf.on.delete("example.com", "widgets")
def removed(namespace, **_):
    farewell = {"metadata": {"name": "farewell"}}
    client.CoreV1Api(config.new_client_from_config()).create_namespaced_config_map(namespace, farewell)
