"""An extender that answers what a test tells it to, and remembers what it was asked."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

BY_NODES, BY_NAMES, IGNORABLE, IMPATIENT = (
    f"example.com/{name}" for name in ("nodes", "names", "ignorable", "impatient")
)
"""A pod that requests one of these resources is sent to the extender, under the configuration of that name."""
UNCOUNTED = "example.com/uncounted"
"""The same, and the scheduler leaves it to the extender whether a node has any."""
PACKER = "packer"
"""The name of a profile that prefers the fullest node."""


class ScriptedExtender(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.released = threading.Event()
        self.reset()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def __exit__(self, *exc_info):
        self.released.set()
        self.shutdown()
        super().__exit__(*exc_info)

    def reset(self):
        self.released.set()
        self.released = threading.Event()
        self.replies = {"prioritize": []}
        """By verb: a body, a status code, or a function from the request to one of those."""
        self.requests = {}

    def scheduler_config(self):
        def entry(resource, **options):
            return {"urlPrefix": self.url, "filterVerb": "filter", "managedResources": [{"name": resource}], **options}

        packing = {"name": "NodeResourcesFit", "args": {"scoringStrategy": {"type": "MostAllocated"}}}
        only_fit = {"score": {"disabled": [{"name": "*"}], "enabled": [{"name": "NodeResourcesFit"}]}}
        return {
            "profiles": [
                {"schedulerName": "default-scheduler"},
                {"schedulerName": PACKER, "plugins": only_fit, "pluginConfig": [packing]},
            ],
            "extenders": [
                entry(BY_NODES, prioritizeVerb="prioritize", weight=10, preemptVerb="preempt"),
                entry(BY_NAMES, nodeCacheCapable=True, bindVerb="bind", preemptVerb="preempt"),
                entry(IGNORABLE, ignorable=True, preemptVerb="preempt"),
                entry(IMPATIENT, httpTimeout="100ms"),
                entry(UNCOUNTED, managedResources=[{"name": UNCOUNTED, "ignoredByScheduler": True}]),
            ],
        }


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        verb = self.path.strip("/")
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests[verb] = request
        reply = self.server.replies.get(verb, 404)
        reply = reply(request) if callable(reply) else reply
        body = json.dumps(reply).encode()
        with suppress(ConnectionError):
            self.send_response(reply if isinstance(reply, int) else 200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *args):
        pass
