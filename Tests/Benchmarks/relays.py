"""Links through other peers, on a virtual Ethernet where firewalls keep hosts apart."""

import contextlib
import statistics
import time
from collections.abc import Iterator
from functools import partial

from earshot import Earshot, install, stage_binaries
from figures import Figure, medians, seconds
from lab.namespaces import Namespaces
from lab.scp_baseline import warm_memory
from meshes import Mesh, await_relay, through
from story import NumberedStream
from transfers import DOWNLOADS, GIB, make_file, peak_memory


@contextlib.contextmanager
def mesh(names: str, links: str, distant: str) -> Iterator[tuple[Namespaces, list[Earshot]]]:
    with Namespaces(*names.split(), daemons=()) as lab:
        install(stage_binaries(), lab.hosts)
        yield lab, Mesh(lab, links, distant).users


def line() -> Iterator[Figure]:
    with mesh("ada bob cy dan eve", "ab bc cd de", "ac ae") as (_, (ada, bob, cy, _, eve)):
        for user in (cy, eve):
            await_relay(ada, user)
        source = make_file(ada.host, "large", GIB)

        def round_trip(user: Earshot) -> float:
            return float(statistics.median(ping["rtt_ms"] for ping in ada.json("ping", user.name, "--count", "15")))

        def speed(user: Earshot) -> float:
            with warm_memory():
                took = seconds(ada.host, f"earshot send-file {user.name} {source}")
            user.host.run(f"rm {DOWNLOADS}/large")
            return GIB / took / 1e6

        far, near = medians(5, partial(round_trip, eve), partial(round_trip, bob))
        speed(cy)
        memory = peak_memory(bob)
        relayed, direct = medians(3, partial(speed, cy), partial(speed, bob))
    yield Figure(
        "Round trip over three relays (TCP)",
        f"{far:.2f} ms, {far / near:.1f} × direct",
        f"direct {near:.2f} ms",
        "5 × direct",
        far <= 5 * near,
    )
    yield Figure(
        "1 GiB file through one relay",
        f"{relayed:.0f} MB/s, {relayed / direct:.0%}; the relay takes {memory / 1e6:.0f} MB",
        f"direct {direct:.0f} MB/s",
        "40%",
        relayed >= 0.4 * direct,
    )


def death() -> Iterator[Figure]:
    def worst_delay() -> float:
        with mesh("ada bob cy dan", "ab bd ac cd", "ad") as (lab, (ada, bob, cy, dan)):
            await_relay(ada, dan)
            stream = NumberedStream(ada, dan)
            stream.flow_until(40, via="relay")
            lab.set_wifi((bob if through(ada, dan) == ["bob"] else cy).host, working=False)
            for _ in range(40):
                stream.send_one()
                time.sleep(stream.pause)
            return max(stream.finish())

    worst = max(worst_delay() for _ in range(5))
    yield Figure("Worst delay when a relay dies silently and another exists", f"{worst:.2f} s", "", "2 s", worst <= 2)


def relays() -> Iterator[Figure]:
    yield from line()
    yield from death()
