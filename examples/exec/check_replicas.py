"""Asks each ready pod behind a Service whether it is the primary: `python check_replicas.py SERVICE`."""

import sys

from kubernetes import client, config
from kubernetes.stream import stream


def roles(service, namespace="default"):
    """For each ready endpoint's pod, what its `role` command prints, or `unreachable` if that fails."""
    config.load_config()
    slices = client.DiscoveryV1Api().list_namespaced_endpoint_slice(
        namespace, label_selector=f"kubernetes.io/service-name={service}"
    )
    pods = [each.target_ref.name for one in slices.items for each in one.endpoints or () if each.conditions.ready]
    return {pod: _role(pod, namespace) for pod in sorted(pods)}


def _role(pod, namespace):
    connect = client.CoreV1Api().connect_get_namespaced_pod_exec
    session = stream(connect, pod, namespace, command=["role"], stdout=True, _preload_content=False)
    session.run_forever(timeout=60)
    session.sock.shutdown()
    return session.read_stdout().strip() if session.returncode == 0 else "unreachable"


if __name__ == "__main__":
    for name, role in roles(sys.argv[1]).items():
        print(name, role)
