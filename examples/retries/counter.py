"""Raises a number in a ConfigMap, in spite of conflicts."""

from kubernetes import client, config


def increment(name, attempts=5):
    config.load_kube_config()
    core = client.CoreV1Api()
    for attempts_left in reversed(range(attempts)):
        counter = core.read_namespaced_config_map(name, "default")
        counter.data["count"] = str(int(counter.data["count"]) + 1)
        try:
            core.replace_namespaced_config_map(name, "default", counter)
            return
        except client.ApiException as error:
            if error.status != 409 or not attempts_left:
                raise


def increment_without_reading_again(name):
    """Wrong: it takes only the new resourceVersion, so it overwrites what the other writer has changed."""
    config.load_kube_config()
    core = client.CoreV1Api()
    counter = core.read_namespaced_config_map(name, "default")
    counter.data["count"] = str(int(counter.data["count"]) + 1)
    try:
        core.replace_namespaced_config_map(name, "default", counter)
    except client.ApiException:
        counter.metadata.resource_version = core.read_namespaced_config_map(name, "default").metadata.resource_version
        core.replace_namespaced_config_map(name, "default", counter)
