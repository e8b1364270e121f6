"""Cleans up after a workspace whose owner died too suddenly to do it.

It runs as a script of its own, with the folder as its argument. It reads process ids from standard
input until the owner's death closes it. An owner that cleans up in good order kills it first.
"""

import os
import shutil
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path

if __name__ == "__main__":
    for pid in sys.stdin.read().split():
        with suppress(ProcessLookupError):
            os.killpg(int(pid), signal.SIGKILL)
    folder = Path(sys.argv[1])
    for _ in range(100):  # A dying process may still add a file.
        shutil.rmtree(folder, ignore_errors=True)
        if not folder.exists():
            break
        time.sleep(0.05)
