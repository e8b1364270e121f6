"""What `schedcore manifests` prints, with processes in the place of the Deployment's containers."""

import json
import re
import subprocess
from pathlib import Path

import urllib3

from schedcore.files.reader import read_file, read_text
from tests.support.binaries import require_real
from tests.support.commands import command, run
from tests.support.rest import eventually, url


class Installation:
    """Every process acts as the printed service account, and so has the printed rights and no others."""

    def __init__(self, kube, folder, stack):
        self.folder, self._stack = folder, stack
        printed = [each.value for each in read_text(run("schedcore", "manifests").stdout, "manifests")]
        last = {obj["kind"]: obj for obj in printed}
        kube.create(*(obj for obj in printed if obj["kind"] not in ("CustomResourceDefinition", "Deployment")))
        self.scheduler_config = last["ConfigMap"]["data"]["config.yaml"]
        self.extender_arguments = last["Deployment"]["spec"]["template"]["spec"]["containers"][1]["args"]
        assert kube.post(last["Deployment"], dryRun="All", fieldValidation="Strict")[::2] == (201, [])

        config = read_file(Path(kube.kubeconfig))[0].value
        token = kube.ok("POST", url(last["ServiceAccount"], "token"), {"spec": {}})["status"]["token"]
        config["users"][0]["user"] = {"token": token}
        self.kubeconfig = folder / "kubeconfig"
        self.kubeconfig.write_text(json.dumps(config))

    def spawn(self, name, arguments):
        with (self.folder / f"{name}.log").open("w") as log:
            process = self._stack.enter_context(subprocess.Popen(arguments, stdout=log, stderr=log))
        self._stack.callback(process.kill)
        return process

    def log(self, name):
        return (self.folder / f"{name}.log").read_text()

    def extender(self, name, *flags, address="127.0.0.1:0", prelude="", ready=True):
        """The process, with its `address`."""
        own = f"--kubeconfig={self.kubeconfig}", f"--listen={address}", "--health-listen=127.0.0.1:0"
        process = self.spawn(name, command("schedcore", *self.extender_arguments, *own, *flags, prelude=prelude))
        process.address = eventually(lambda: re.search(r"listening on ([\d.:]+)", self.log(name)))[1]
        eventually(lambda: self.get(process, "/readyz").status == (200 if ready else 503))
        return process

    def get(self, extender, path):
        with urllib3.PoolManager() as http:
            return http.request("GET", f"http://{extender.address}{path}")

    def scheduler(self, name, extender, by_name=True, elected=True, without=()):
        """`without` names the keys that a user's own configuration lacks, at the top or for the extender."""
        config = read_text(self.scheduler_config.replace("127.0.0.1:8897", extender.address), name)[0].value
        config["clientConnection"] = {"kubeconfig": str(self.kubeconfig), "qps": 1000, "burst": 1000}
        config["extenders"][0]["nodeCacheCapable"] = by_name
        config["leaderElection"]["leaderElect"] = elected
        for key in without:
            del (config if key in config else config["extenders"][0])[key]
        path = self.folder / f"{name}.json"
        path.write_text(json.dumps(config))
        return self.spawn(name, [require_real()["kube-scheduler"], f"--config={path}", "--secure-port=0"])
