"""Submits a Job, in spite of a server that fails now and then."""

import uuid

from kubernetes import client, config
from urllib3.exceptions import HTTPError

SPEC = {"template": {"spec": {"restartPolicy": "Never", "containers": [{"name": "report", "image": "report"}]}}}


def submit():
    """The name is chosen once, so a second attempt cannot make a second Job."""
    _create({"name": f"report-{uuid.uuid4().hex[:8]}"})


def submit_with_a_generated_name():
    """Wrong: if the Job is made and only the reply is lost, the next attempt makes another."""
    _create({"generateName": "report-"})


def _create(metadata, attempts=5):
    config.load_kube_config()
    for attempts_left in reversed(range(attempts)):
        try:
            client.BatchV1Api().create_namespaced_job("default", {"metadata": metadata, "spec": SPEC})
            return
        except client.ApiException as error:
            if error.status == 409:  # An earlier attempt has made it.
                return
            if error.status not in (429, 500) or not attempts_left:
                raise
        except HTTPError:
            if not attempts_left:
                raise
