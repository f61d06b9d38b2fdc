"""Two emulated desktops with no router. Their Wi-Fi is as fast as the emulation can move its frames."""

import statistics
import time
from collections.abc import Iterator

from direct import at_the_screen, await_no_trace, random_file
from earshot import Earshot, install, stage_binaries
from figures import Figure, medians, seconds
from lab.laptops import Laptops
from story import NumberedStream
from transfers import DOWNLOADS

ROUNDS = 3
FILE_BYTES = 50_000_000
SINK = """
import socket
listener = socket.create_server(("::", 5201), family=socket.AF_INET6)
print("listening", flush=True)
while True:
    with listener.accept()[0] as caller:
        while caller.recv(1 << 18):
            pass
"""
SOURCE = """
import socket, sys
with socket.create_connection((sys.argv[1], 5201)) as sink, open(sys.argv[2], "rb") as file:
    sink.sendfile(file)
    sink.shutdown(socket.SHUT_WR)
    sink.recv(1)
"""


def there_and_back(ada: Earshot, bob: Earshot, source: str) -> tuple[float, float]:
    """The seconds until Wi-Fi is active, and the worst delay of a chat until it is back on Bluetooth."""
    events, chat = ada.watch(), NumberedStream(ada, bob, pause=0.5)
    started = time.monotonic()
    sending = ada.spawn("send-file", "bob", source)
    chat.flow_until(3, via="tcp")
    chat.flow_until(10, via="le", timeout=300)
    assert sending.wait() == 0, sending.err
    active = min(at for at, link in events.timed("link") if (link["kind"], link["state"]) == ("tcp", "active"))
    events.job.kill()
    delay = max(chat.finish())
    await_no_trace(ada, bob)
    return active - started, delay


def switches(ada: Earshot, bob: Earshot) -> Iterator[Figure]:
    source = random_file(ada.host, "long", 5_000_000)
    rounds = [there_and_back(ada, bob, source) for _ in range(ROUNDS)]
    took, delay = (statistics.median(column) for column in zip(*rounds, strict=True))
    yield Figure(
        "From `send-file` to an active link on direct Wi-Fi (emulated)", f"{took:.1f} s", "", "15 s", took <= 15
    )
    yield Figure(
        "Worst chat delay beside it, through both switches (emulated)", f"{delay:.2f} s", "", "1 s", delay <= 1
    )


def speed(ada: Earshot, bob: Earshot) -> Iterator[Figure]:
    source = random_file(ada.host, "large", FILE_BYTES)
    ada.run("direct", "bob")
    address = bob.transport("tcp")["detail"].split("]")[0].strip("[")
    bob.host.spawn(f"python3 -c '{SINK}'").expect("listening")
    ada.host.run(f"echo '{SOURCE}' > source.py")

    def ours() -> float:
        bob.host.run(f"rm -f {DOWNLOADS}/large")
        return seconds(ada.host, f"earshot send-file bob {source}")

    times = medians(ROUNDS, ours, lambda: seconds(ada.host, f"python3 source.py {address}%wlan0 {source}"))
    rate, bare = (FILE_BYTES / each / 1e6 for each in times)
    yield Figure(
        "File of 50 MB on that network, command start to exit (emulated)",
        f"{rate:.2f} MB/s, {rate / bare:.0%}",
        f"bare TCP {bare:.2f} MB/s",
        "80%",
        rate >= 0.8 * bare,
    )


def direct_wifi() -> Iterator[Figure]:
    binaries = stage_binaries()
    with Laptops("ada", "bob", desktops=("ada", "bob")) as lab:
        install(binaries, lab.hosts)
        ada, bob = map(Earshot, lab.hosts)
        at_the_screen(ada, bob)
        ada.befriend(bob)
        yield from switches(ada, bob)
        yield from speed(ada, bob)
