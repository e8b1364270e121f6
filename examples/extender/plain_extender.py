"""A small extender that shares no code with schedcore. It judges as cloudpods' did in 2018, faults included.

conformance run --profile core --extender-command "python plain_extender.py {kubeconfig} {port}"
"""

import base64
import json
import re
import ssl
import sys
import tempfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import HTTPSHandler, ProxyHandler, build_opener

import yaml

NETWORK, IP, LOCAL_CLASS = "cni.yunion.io/network", "cni.yunion.io/ip", "csi-yunion"
UNITS = {"": 1, "k": 10**3, "M": 10**6, "G": 10**9, "T": 10**12, "Ki": 2**10, "Mi": 2**20, "Gi": 2**30, "Ti": 2**40}


class Cluster:
    def __init__(self, kubeconfig):
        config = yaml.safe_load(Path(kubeconfig).read_text())
        cluster, user = config["clusters"][0]["cluster"], config["users"][0]["user"]
        tls = ssl.create_default_context(cadata=base64.b64decode(cluster["certificate-authority-data"]).decode())
        if "client-key-data" in user:  # As on kind.
            with tempfile.NamedTemporaryFile(buffering=0) as pem:
                pem.write(b"".join(base64.b64decode(user[f"client-{part}-data"]) for part in ("certificate", "key")))
                tls.load_cert_chain(pem.name)
        self.server, self.opener = cluster["server"], build_opener(ProxyHandler({}), HTTPSHandler(context=tls))
        self.opener.addheaders = [("Authorization", f"Bearer {user['token']}")] if "token" in user else []

    def get(self, path):
        with self.opener.open(self.server + path) as reply:
            return json.load(reply)

    def inventory(self, plural):
        items = self.get(f"/apis/schedcore.dev/v1alpha1/{plural}")["items"]
        return {item["metadata"]["name"]: {"name": item["metadata"]["name"], **item.get("spec", {})} for item in items}


def size(quantity):
    digits, unit = re.fullmatch(r"([\d.]+)(\w*)", str(quantity)).groups()
    return int(float(digits) * UNITS[unit])


def number(address):
    parts = address.split(".")
    if len(parts) != 4:
        raise ValueError(f"invalid ip address {address}")
    for part in (part for part in parts if not part.isdigit()):
        raise ValueError(f"invalid number {part}")
    return sum(int(part) << shift for part, shift in zip(parts, (24, 16, 8, 0), strict=True))


def span(network):
    if "cidr" in network:
        first, length = network["cidr"].split("/")
        return range(number(first) + 1, number(first) + 2 ** (32 - int(length)) - 1)
    low, high = sorted((number(network["startIP"]), number(network["endIP"])))
    return range(low, high + 1)


def name_fault(network, wanted):
    if len(span(network)) <= len(network.get("reservedIPs", ())):
        return f"Network {network['name']} no free IPs"
    if wanted not in (network["name"], network.get("id")):
        return f"Network {network['name']}:{network.get('id', '')} or id not match {wanted}"
    return None


def address_fault(network, wanted):
    return None if number(wanted) in span(network) else f"Network {network['name']} not contains ip {wanted}"


def network_fault(pod, networks):
    for key, judge in ((NETWORK, name_fault), (IP, address_fault)):
        if wanted := pod["metadata"].get("annotations", {}).get(key):
            faults = []
            for network in networks:
                try:
                    faults.append(judge(network, wanted))
                except ValueError as error:
                    faults.append(str(error))
            if all(faults):
                return f"[{', '.join(faults)}]" if len(faults) > 1 else faults[0] if faults else "Network is empty"
    return None


def storage_fault(pod, host, cluster):
    folder = f"/api/v1/namespaces/{pod['metadata']['namespace']}/persistentvolumeclaims/"
    names = [
        v["persistentVolumeClaim"]["claimName"] for v in pod["spec"].get("volumes", ()) if "persistentVolumeClaim" in v
    ]
    try:
        claims = [cluster.get(folder + name)["spec"] for name in names]
    except HTTPError:
        return None
    claims = [claim for claim in claims if claim.get("storageClassName", LOCAL_CLASS) == LOCAL_CLASS]
    request = (
        sum(size(claim["resources"]["requests"]["storage"]) for claim in claims if not claim.get("volumeName")) >> 20
    )
    pools = [pool for pool in host.get("storages", ()) if pool.get("type", "local") == "local"]
    free = sum(
        int((size(p["capacity"]) >> 20) * p.get("overcommit", 1)) - (size(p.get("used", 0)) >> 20) for p in pools
    )
    return f"Out of local storage for volume: {request}/{free} (request/free)MB" if claims and free <= request else None


def fault(pod, name, hosts, networks, cluster):
    host = hosts.get(name)
    if host is None:
        return f"Not found candidate host {name}"
    if host.get("status", "running") != "running":
        return f"Host status is {host['status']}"
    if not host.get("enabled", True):
        return "Host is disabled"
    attached = [networks[each] for each in host.get("networks", ()) if each in networks]
    return network_fault(pod, attached) or storage_fault(pod, host, cluster)


def verdicts(body, cluster):
    try:
        request = {key.lower(): value for key, value in json.loads(body).items()}
    except ValueError as error:
        return {"error": str(error)}
    hosts, networks = cluster.inventory("hosts"), cluster.inventory("networks")
    passed, failed = [], {}
    for node in request["nodes"]["items"]:
        name = node["metadata"]["name"]
        if reason := fault(request["pod"], name, hosts, networks, cluster):
            failed[name] = f"{name}: {reason}"
        else:
            passed.append(node)
    return {"nodes": {"items": passed}, "failedNodes": failed}


def serve(port, answer):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            reply = json.dumps(answer(self.rfile.read(int(self.headers["Content-Length"])))).encode()
            self.send_response(200)
            self.send_header("Content-Length", str(len(reply)))
            self.end_headers()
            self.wfile.write(reply)

    ThreadingHTTPServer.request_queue_size = 128
    ThreadingHTTPServer(("127.0.0.1", int(port)), Handler).serve_forever()


if __name__ == "__main__":
    cluster = Cluster(sys.argv[1])
    serve(sys.argv[2], lambda body: verdicts(body, cluster))
