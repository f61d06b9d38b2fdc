"""Two emulated laptops. The speeds of their radios are the lab's settings, so only the ratios say much."""

import contextlib
import re
import statistics
import time
from collections.abc import Iterator
from functools import partial

from bluez import OtherProgram
from earshot import ROOT, install, stage_binaries
from figures import Figure, medians, seconds
from lab.laptops import Laptops
from lab.staging import stage
from story import OTHER_KIND, PREFERENCE_FOR, TITLES, NumberedStream, Story
from transfers import await_progress, make_file

ROUNDS = 3


@contextlib.contextmanager
def two_laptops() -> Iterator[Story]:
    binaries = stage_binaries()
    with Laptops("ada", "bob") as lab:
        install(binaries, lab.hosts)
        yield Story(lab, say=lambda _: None)


def worst_delay(story: Story, kind: str, quiet: float) -> float:
    story.prefer(PREFERENCE_FOR[kind])
    story.settle_on(kind)
    stream = NumberedStream(story.ada, story.bob)
    stream.flow_until(20, via=kind)
    time.sleep(quiet)
    story.set_working(kind, False)
    stream.flow_until(15, via=OTHER_KIND[kind])
    story.set_working(kind, True)
    return max(stream.finish())


def failover() -> Iterator[Figure]:
    with two_laptops() as story:
        story.meet()
        for quiet, rounds in ((0, ROUNDS), (60, 1)):
            delays = medians(rounds, *(partial(worst_delay, story, kind, quiet) for kind in TITLES))
            for kind, delay in zip(TITLES, delays, strict=True):
                when = "after a minute's quiet" if quiet else "at 10 messages a second"
                yield Figure(
                    f"Worst delay when {TITLES[kind]} dies silently, {when} (emulated)",
                    f"{delay:.2f} s",
                    "",
                    "0.5 s",
                    delay <= 0.5,
                )


def files() -> Iterator[Figure]:
    with two_laptops() as story:
        ada, bob, address = story.ada, story.bob, story.lab.bluetooth_address(story.bob.host)
        story.set_working("tcp", False)
        bob.configure(accept_files="contacts")
        for host in story.lab.hosts:
            host.daemon("stop", "sound")  # beside it, a bare LE socket would start pairing
        caller, answerer = OtherProgram(ada.host), OtherProgram(bob.host)
        for operation in ("rfcomm-serve", "le-serve"):
            answerer.perform(operation)
        caller.perform("rfcomm-serve")
        story.meet()
        bare_round_trips = []

        def bare(kind: str) -> float:
            caller.job.write(f"{kind}-dial {address}\n")
            round_trip, speed = map(int, re.findall(r"\d+", caller.job.expect("^measured", 90)[1]))
            bare_round_trips.append(round_trip)
            caller.job.write("hang-up\n")
            return speed

        for kind, size in (("rfcomm", 3_000_000), ("le", 750_000)):
            for user in (ada, bob):
                user.configure(transports=kind)
            ada.await_links(bob, 90, **{kind: "active"})
            source = make_file(ada.host, kind, size)

            def ours(path: str = source, count: int = size) -> float:
                return count / seconds(ada.host, f"earshot send-file bob {path}") / 1000

            speed, baseline = medians(ROUNDS, ours, partial(bare, kind))
            yield Figure(
                f"File of {size / 1e6:g} MB over {kind.upper()}, command start to exit (emulated)",
                f"{speed:.0f} kB/s, {speed / baseline:.0%}",
                f"bare socket {baseline:.0f} kB/s",
                "90%",
                speed >= 0.9 * baseline,
            )
            if kind == "rfcomm":
                delay = statistics.median(delay_beside(story, source) for _ in range(ROUNDS))
                baseline_text = f"bare round trip {statistics.median(bare_round_trips):.0f} ms"
                yield Figure(
                    "Worst chat delay beside it (emulated)", f"{delay:.2f} s", baseline_text, "0.3 s", delay <= 0.3
                )
        folder = stage(*(ROOT / "Sources").glob("Earshot*/**/*.swift"))
        size = sum(file.stat().st_size for file in folder.iterdir())
        speed, baseline = medians(ROUNDS, partial(ours, str(folder), size), partial(bare, "le"))
        yield Figure(
            f"Folder of {size / 1e6:.2f} MB of source code over LE (emulated)",
            f"{speed:.0f} kB/s, {speed / baseline:.1f} × bare",
            f"bare socket {baseline:.0f} kB/s",
            "2.5 × bare",
            speed >= 2.5 * baseline,
        )


def delay_beside(story: Story, source: str) -> float:
    events, chat = story.bob.watch(), NumberedStream(story.ada, story.bob)
    transfer = story.ada.json("send-file", "bob", source, "--no-wait")[0]["id"]
    await_progress(events, 1)
    events.job.kill()
    chat.flow_until(60, via="rfcomm")
    story.ada.run("files", "cancel", transfer)
    return max(chat.finish())
