"""Ten times the usual, beside the usual."""

import itertools
import os
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial

from earshot import Earshot
from figures import Figure, Usage, contacts, hosts, medians, seconds
from lab.host import Host, eventually

LIMIT = 1.5


def crowd(machines: list[Host], numbers: range) -> list[Earshot]:
    users = [Earshot(machines[number % len(machines)], profile=f"p{number}") for number in numbers]
    for user in users:
        user.configure(accept="all")
        user.start()
    return users


def peers() -> Iterator[Figure]:
    def advertisers(machines: list[Host], numbers: range) -> None:
        for machine in machines:
            machine.spawn(f"exec LibraryBench advertise {len(numbers) // len(machines)}").expect("ready")

    for start, count, whom in ((advertisers, 250, "peers that only advertise"), (crowd, 100, "whole services")):
        (short, few), (long, many) = arrivals(start, count)
        yield Figure(f"A newcomer lists {count} {whom}", f"{long:.2f} s", f"10 of them {short:.2f} s", "5 s", long <= 5)
        yield Figure(
            "Its processor time for each",
            f"{many * 1000:.1f} ms, {many / few:.2f} ×",
            f"with 10: {few * 1000:.1f} ms",
            f"{LIMIT} ×",
            many <= LIMIT * few,
        )


def arrivals(start: Callable[[list[Host], range], object], count: int) -> list[tuple[float, float]]:
    """Among 10 and among `count`: the seconds until a newcomer lists everybody, and its processor time for each."""
    with hosts("new", *(f"h{number}" for number in range(10))) as (own, *others):
        newcomers = itertools.count()

        def arrive(among: int) -> tuple[float, float]:
            user, began = Earshot(own, profile=f"new{next(newcomers)}"), time.monotonic()
            events, pid = user.spawn("watch", "--json"), user.start()

            def has_all() -> bool:
                return len(user.json("peers")) >= among

            # Asking costs the service time too, so it is asked only once it has stopped telling.
            eventually(
                lambda: len(events.lines) > 1 and time.monotonic() - events.lines[-1][0] > 0.5 and has_all(), "all"
            )
            took = max(arrival for arrival, line in events.lines if '"nearby"' in line or '"ready"' in line) - began
            cpu = Usage.of(own, pid).cpu_seconds
            user.run("stop")
            time.sleep(2)
            return took, cpu / among

        results = []
        for numbers in (range(10), range(10, count)):
            start(others, numbers)
            time.sleep(10)
            results.append(sorted(arrive(numbers.stop) for _ in range(3))[1])
    return results


def room() -> Iterator[Figure]:
    with hosts("a", "b", "c", "d") as machines:
        users = crowd(machines, range(32))
        pids, first = [user.start() for user in users], users[0]
        for name, size in (("small", 3), ("large", 32)):
            first.run("room", "create", name)
            first.run("room", "invite", name, *(user.name for user in users[1:size]))
        eventually(lambda: [len(each["members"]) for each in first.json("room", "list")] == [3, 32], "all have joined")
        time.sleep(5)

        def cost(name: str, size: int) -> float:
            """All members' processor time for one message to one of them."""

            def spent() -> float:
                return sum(Usage.of(user.host, pid).cpu_seconds for user, pid in zip(users[:size], pids, strict=False))

            before, count = spent(), 2000
            send = first.command("send", f"+{name}", "--lines", "--timeout", "60")
            first.host.run(f"seq {count} | {send}")
            return (spent() - before) / count / (size - 1) * 1e6

        few, many = medians(3, lambda: cost("small", 3), lambda: cost("large", 32))
    yield Figure(
        "Processor time for each delivery in a room of 32",
        f"{many:.0f} µs, {many / few:.2f} ×",
        f"room of 3: {few:.0f} µs",
        f"{LIMIT} ×",
        many <= LIMIT * few,
    )


def history() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        os.chmod(folder, 0o777)
        with contacts(data_home=folder) as usual:
            large = (Earshot(usual[0].host, profile="cy"), Earshot(usual[1].host, profile="dee"))
            large[0].befriend(large[1])

            def add(count: int, sender: Earshot, receiver: Earshot) -> float:
                lines = f"seq -f 'message %.0f, of about the usual length' {count}"
                command = sender.command("send", receiver.name, "--lines", "--timeout", "60")
                return count / seconds(sender.host, f'sh -c "{lines} | {command}"')

            def open_chat(sender: Earshot, receiver: Earshot) -> float:
                return seconds(receiver.host, f"--until matin {receiver.command('chat', sender.name)}")

            def find(sender: Earshot, receiver: Earshot) -> float:
                return seconds(receiver.host, receiver.command("history", sender.name, "--search", "CAFE"))

            def in_turns(run: Callable[[Earshot, Earshot], float]) -> list[float]:
                return medians(5, partial(run, *usual), partial(run, *large))

            add(900_000, *large)
            rate, later_rate = in_turns(partial(add, 20_000))
            for sender, receiver in (usual, large):
                sender.run("send", receiver.name, "le café du matin")
            (opening, later_opening), (search, later_search) = in_turns(open_chat), in_turns(find)
    yield Figure("`send --lines`, stored on disk on both sides", f"{rate:,.0f} a second", "", "20,000", rate >= 20_000)
    yield Figure(
        "With 100,000 messages the chat opens; a search answers",
        f"{opening * 1000:.0f} ms; {search * 1000:.0f} ms",
        "",
        "about 100 ms",
        max(opening, search) <= 0.12,
    )
    ratios = (rate / later_rate, later_opening / opening, later_search / search / 10)
    yield Figure(
        "With a million: cost of sending; opening; searching each",
        "; ".join(f"{ratio:.2f} ×" for ratio in ratios),
        "with 100,000",
        f"{LIMIT} ×",
        max(ratios) <= LIMIT,
    )
