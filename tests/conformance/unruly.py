"""An extender that accepts every node, and misbehaves in the way that its first argument names."""

import json
import os
import sys
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

way, port = sys.argv[1:]
latest, company = {}, threading.Barrier(2)


def answer(body):
    try:
        request = {key.lower(): value for key, value in json.loads(body).items()}
        request["pod"]["metadata"]
    except (ValueError, TypeError) as error:
        return {"Message" if way == "wrong-key" else "Error": str(error)}
    if request.get("nodenames") is not None:
        return {"NodeNames": request["nodenames"] * (2 if way == "repeats" else 1)}
    nodes = latest["nodes"] = request["nodes"]["items"]
    if way == "mixes-calls" and len(nodes) > 1:
        with suppress(threading.BrokenBarrierError):  # One call may be left over.
            company.wait(timeout=2)
        nodes = latest["nodes"]
    replies = {
        "answers-names": {"NodeNames": [node["metadata"]["name"] for node in nodes]},
        "adds-a-node": {"Nodes": {"items": [*nodes, {"metadata": {"name": "stranger"}}]}},
        "repeats": {"Nodes": {"items": nodes * 2}},
        "refuses-a-stranger": {"Nodes": {"items": nodes}, "FailedNodes": {"stranger": "no"}},
        "refuses-all": {"Nodes": {"items": []}},
        "wrong-types": {"Nodes": [1]},
    }
    return replies.get(way, {"Nodes": {"items": nodes}})


def scores(body):
    names = [node["metadata"]["name"] for node in json.loads(body)["Nodes"]["items"]]
    names += {"repeats": names, "scores-a-stranger": ["stranger"]}.get(way, [])
    return [{"Host": name, "Score": {"too-high": 11, "negative": -1}.get(way, 1)} for name in names]


VERBS = {"/k8s/predicates": answer, "/k8s/priorities": scores}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if way == "crashes":
            os._exit(7)
        if way == "hangs" or (way == "hangs-on-web" and b'"web"' in body):
            threading.Event().wait()
        reply = b"<html>\xff\x1b[2J" if way == "garbage" else json.dumps(VERBS[self.path](body)).encode()
        self.send_response(500 if way == "breaks" else 200)
        self.end_headers()
        self.wfile.write(reply)
        while way == "floods":
            self.wfile.write(b" " * 2**20)

    def log_message(self, *arguments):
        pass


print(f"I am {os.getpid()}, and {way}")
if way == "exits":
    sys.exit(3)
if way == "never-listens":
    threading.Event().wait()
ThreadingHTTPServer.request_queue_size = 128
ThreadingHTTPServer(("127.0.0.1", int(port)), Handler).serve_forever()
