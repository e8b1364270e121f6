"""Cleans up after a workspace whose owner died too suddenly to do it.

It runs as a script of its own, with the folder as its argument. It reads lines of JSON from standard
input until the owner's death closes it: the ids of processes to kill, and commands to run after that.
A negative id takes the positive one back. An owner that cleans up in good order kills it first.
"""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

if __name__ == "__main__":
    orders = [json.loads(line) for line in sys.stdin]
    for pid in {order for order in orders if isinstance(order, int) and order > 0 and -order not in orders}:
        with suppress(ProcessLookupError):
            os.killpg(pid, signal.SIGKILL)
    for command in (order for order in orders if isinstance(order, list)):
        with suppress(OSError):
            subprocess.run(command, check=False)
    folder = Path(sys.argv[1])
    for _ in range(100):  # A dying process may still add a file.
        shutil.rmtree(folder, ignore_errors=True)
        if not folder.exists():
            break
        time.sleep(0.05)
