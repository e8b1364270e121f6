"""The client that a parity case is given. It notes every exchange, and clears the real server afterwards."""

from contextlib import contextmanager
from copy import deepcopy
from typing import NamedTuple

from tests.support.rest import MERGE, Answer, Rest, eventually


class Exchange(NamedTuple):
    request: str
    title: str
    answer: Answer
    difference: str
    """Why the two sides are known to answer differently. Usually empty."""


class Recorder(Rest):
    def __init__(self, kubeconfig, is_real=False):
        super().__init__(kubeconfig)
        self.is_real = is_real
        self.exchanges = []
        self.chosen_by_server = set()
        self._difference = ""
        self._title = ""
        self._created = {}

    def __exit__(self, *exc_info):
        try:
            webhooks_last = sorted(self._created, key=lambda path: "webhookconfigurations" in path)
            for path in reversed(webhooks_last) if self.is_real else ():
                eventually(lambda path=path: self._remove(path))
        finally:
            super().__exit__(*exc_info)

    def call(self, method, path, *args, **kwargs):
        answer = super().call(method, path, *args, **kwargs)
        self._note(f"{method} {path}", answer)
        if answer.code == 201 and "dryRun" not in kwargs:
            self._remember(method, path, answer.body)
        return answer

    @contextmanager
    def watch(self, path, headers=None, **query):
        """Each event that the case takes is compared."""
        with super().watch(path, headers, **query) as events:
            yield (self._note(f"WATCH {path}", Answer(200, event, [])) for event in events)

    def rejects(self, answer, *fields):
        """Asserts that an answer, or the attempt to create an object, is a 422 that blames exactly these fields."""
        answer = answer if isinstance(answer, Answer) else self.post(answer)
        assert answer.refusal() == (422, "Invalid"), answer.body
        assert set(answer.fields()) == set(fields), answer.body["message"]
        return answer

    def eventually(self, probe):
        """For what the real server does a moment later. Only the attempt that succeeds is compared."""
        start = len(self.exchanges)

        def attempt():
            del self.exchanges[start:]
            return probe()

        return eventually(attempt, seconds=30 if self.is_real else 0)

    def established(self, definition):
        """The definition, once its resource is served."""
        with self.uncompared():
            self.eventually(lambda: "InitialNamesAccepted" in str(self.get(definition)["status"]))
            spec = definition["spec"]
            for version in (each["name"] for each in spec["versions"] if each["served"]):
                path = f"/apis/{spec['group']}/{version}/{spec['names']['plural']}"
                self.eventually(lambda path=path: self.call("GET", path).code == 200)
        return self.get(definition)

    def note(self, value):
        """Adds a value of the case's choosing to what is compared, and returns it."""
        self._note("NOTE", Answer(0, value, []))
        return value

    def varies(self, *texts):
        """Declares values that a server chose at random, such as an address. Only their places are compared."""
        self.chosen_by_server.update(texts)

    @contextmanager
    def titled(self, title):
        """Names the requests of the block in the report of a difference."""
        self._title = title
        yield
        self._title = ""

    @contextmanager
    def uncompared(self):
        """For set-up whose answers say nothing about the case, and cannot agree."""
        start = len(self.exchanges)
        yield
        del self.exchanges[start:]

    @contextmanager
    def differs(self, cause):
        """The answers in the block are known to differ, and must. `cause` is a sentence for the support table."""
        self._difference = cause
        try:
            yield
        finally:
            self._difference = ""

    def _note(self, request, answer):
        self.exchanges.append(Exchange(request, self._title, deepcopy(answer), self._difference))
        return answer.body

    def _remember(self, method, path, body):
        metadata = body.get("metadata", {}) if isinstance(body, dict) else {}
        if method != "POST" or "uid" in metadata:
            self._created[f"{path}/{metadata['name']}" if method == "POST" else path] = None

    def _remove(self, path):
        def call(*args):
            return Rest.call(self, *args)

        call("DELETE", path, {"gracePeriodSeconds": 0, "propagationPolicy": "Background"})
        left = call("GET", path)
        if left.code == 200 and left.body["kind"] == "Namespace":
            call("PUT", f"{path}/finalize", left.body | {"spec": {}})
        if left.code == 200:  # A definition's own finalizer removes its objects from etcd, and has to run.
            own = [each for each in left.body["metadata"].get("finalizers", ()) if "apiextensions" in each]
            call("PATCH", path, {"metadata": {"finalizers": own}}, MERGE)
        return left.code == 404
