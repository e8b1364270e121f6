"""What kube-apiserver answered in each case, so that the cases are compared where its binary is not installed.

The answers themselves would take tens of megabytes, so each is kept as a digest of its masked form.
"""

import json
import re
from functools import cache
from hashlib import sha256
from itertools import zip_longest
from pathlib import Path

from tests.parity.api.harness.comparison import transcript

FOLDER = Path(__file__).parents[1] / "recorded"
_LONG_AGO = re.compile(r"\b\d+[yd](\d+[dh])?\b")
"""The age of a sample's fixed date, in a Table, which grows while the recording does not."""


def digests(recorder):
    return [_digest(exchange) for exchange in transcript(recorder).get("", ())]


def compare_with_recording(fake, module, case):
    advice = "With the real binaries, `pytest --record` shows the difference in full, or renews the recording."
    recorded = read(module).get(case)
    assert recorded is not None, f"the real server's answers to this case are not recorded. {advice}"
    assert fake.exchanges, "the case made no request"
    for ours, theirs in zip_longest(transcript(fake).get("", ()), recorded.split()):
        if ours is None or _digest(ours) != theirs:
            found = json.dumps(ours, indent=1)[:4000] if ours else "no more answers"
            raise AssertionError(f"the real server answered otherwise. {advice}\nThe fake gave {found}")


@cache
def read(module):
    path = FOLDER / f"{module}.json"
    return json.loads(path.read_text()) if path.exists() else {}


def write(module, cases):
    (FOLDER / f"{module}.json").write_text(json.dumps(cases, indent=0, sort_keys=True) + "\n")


def _digest(exchange):
    text = json.dumps(exchange, sort_keys=True)
    return sha256((_LONG_AGO.sub("<age>", text) if '"cells"' in text else text).encode()).hexdigest()[:6]
