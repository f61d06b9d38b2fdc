"""Processor time and memory for ten times the work."""

import itertools
from collections.abc import Callable, Iterator

from earshot import Earshot
from figures import Figure, Usage, contacts, medians

LIMIT = 12
# Prints the processor seconds and the peak kilobytes of a shell command and its children.
MEASURE = """python3 -IS -c '
import os, sys
usage = os.wait4(os.posix_spawn("/bin/sh", ["sh", "-ec", sys.argv[1]], os.environ), 0)
print(usage[2].ru_utime + usage[2].ru_stime, usage[2].ru_maxrss)
sys.exit(usage[1] != 0)'"""


def measure(user: Earshot, command: str) -> tuple[float, int]:
    seconds, kilobytes = user.host.run(f"{MEASURE} '{command} > /dev/null'", timeout=600).out.split()
    return float(seconds), int(kilobytes) * 1024


def total_seconds(user: Earshot, command: str, *services: Earshot) -> float:
    """Of the command and of the services, whose threads may have ended meanwhile."""

    def spent() -> float:
        fields = [each.host.run(f"cat /proc/{each.start()}/stat").out.split() for each in services]
        return sum(int(each[13]) + int(each[14]) for each in fields) / 100

    before = spent()
    return measure(user, command)[0] + spent() - before


def compare(title: str, usual: int, cost: Callable[[int], float]) -> Figure:
    few, many = medians(3, lambda: cost(usual), lambda: cost(10 * usual))
    result = f"{many:.3g} s, {many / few:.1f} ×"
    return Figure(title, result, f"a tenth: {few:.3g} s", f"{LIMIT} ×", many <= LIMIT * few)


def separate_files(count: int) -> float:
    with contacts() as (ada, bob):
        ada.host.run(f"mkdir ~/many && cd ~/many && seq {count} | split -l 1 -a 4")
        return total_seconds(ada, "cd ~/many; earshot send-file bob *", ada, bob)


def rooms(count: int) -> float:
    """The service's own share: starting the commands would hide it."""
    with contacts() as (ada, _):
        pid = ada.start()
        before = Usage.of(ada.host, pid).cpu_seconds
        measure(ada, f"for number in $(seq {count}); do earshot room create r$number; done")
        return Usage.of(ada.host, pid).cpu_seconds - before


def marks(size: int) -> float:
    with contacts() as (ada, bob):
        sending = ada.spawn("send", "bob")
        sending.write("a" + "".join(itertools.islice(itertools.cycle("\u0301\u0323"), size // 2)))
        sending.close_input()
        assert sending.wait() == 0, sending.err
        return measure(bob, "(earshot history ada; earshot inbox)")[0]


def costs() -> Iterator[Figure]:
    yield compare("Processor time for 7,000 separate files", 700, separate_files)
    yield compare("For creating 300 rooms", 30, rooms)
    yield compare("For `history` and `inbox` of 200 kB of marks on one letter", 20_000, marks)
    with contacts() as (ada, bob):
        ada.host.run("for _ in $(seq 50); do head -c 1048576 /dev/zero | tr '\\0' x | earshot send bob; done")
        inbox, history = (measure(bob, f"earshot {words} --json")[1] / 1e6 for words in ("inbox", "history ada"))
    result = f"{inbox:.0f} MB, {inbox / history:.2f} ×"
    title = "Memory of `inbox --json` for 50 messages of 1 MiB"
    yield Figure(title, result, f"`history` {history:.0f} MB", "1.5 ×", inbox <= 1.5 * history)
