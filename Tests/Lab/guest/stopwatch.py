"""Runs inside a test host, so that the way to the test is not timed: stopwatch.py RUNS [--until TEXT] COMMAND...

Prints the median seconds until the command ends or, on a terminal of its own, until it shows TEXT.
"""

import os
import pty
import signal
import statistics
import subprocess
import sys
import time


def until_it_ends(command: list[str]) -> float:
    start = time.monotonic()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.monotonic() - start


def until_it_shows(text: str, command: list[str]) -> float:
    near, far = pty.openpty()
    start = time.monotonic()
    with subprocess.Popen(command, stdin=far, stdout=far, stderr=far) as process:
        os.close(far)
        shown = b""
        while text.encode() not in shown:
            shown += os.read(near, 65536)
        seconds = time.monotonic() - start
        process.send_signal(signal.SIGTERM)
    os.close(near)
    return seconds


runs, words = range(int(sys.argv[1])), sys.argv[2:]
times = [until_it_shows(words[1], words[2:]) if words[0] == "--until" else until_it_ends(words) for _ in runs]
print(statistics.median(times))
