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
