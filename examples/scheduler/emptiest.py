"""A scheduler that puts each of its pods on the node with the fewest."""

from kubernetes import client, config


def schedule_once():
    config.load_kube_config()
    core = client.CoreV1Api()
    pods = core.list_pod_for_all_namespaces().items
    load = {
        node.metadata.name: sum(pod.spec.node_name == node.metadata.name for pod in pods)
        for node in core.list_node().items
    }
    for pod in pods:
        if pod.spec.scheduler_name == "emptiest" and not pod.spec.node_name:
            node = min(load, key=load.get)
            binding = {"metadata": {"name": pod.metadata.name}, "target": {"kind": "Node", "name": node}}
            # The client cannot parse the reply to a binding.
            core.create_namespaced_binding(pod.metadata.namespace, binding, _preload_content=False).read()
            load[node] += 1
