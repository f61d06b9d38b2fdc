"""The guest page: how soon it can be used, how fast files pass, and how soon a room of guests hears."""

import statistics
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from browsers import Chromium
from earshot import Earshot, install, stage_binaries
from figures import Figure, medians, seconds
from guests import Guest
from lab.host import Host, eventually
from lab.namespaces import Namespaces
from lab.scp_baseline import warm_memory
from transfers import DOWNLOADS, GIB, make_file, peak_memory

# Runs before the page's own scripts, and notes when the message box first shows.
STOPWATCH = """
    new MutationObserver(() => {
      if (document.getElementById("composer")?.hidden === false) window.usableAt ??= performance.now();
    }).observe(document, { subtree: true, attributes: true });
"""


def guest_page() -> Iterator[Figure]:
    with Namespaces("ada", "bob") as lab:
        install(stage_binaries(), lab.hosts)
        ada, bob = map(Earshot, lab.hosts)
        bob.configure(accept_files="contacts")
        ada.befriend(bob)
        yield room(lab, ada)
        phone = Chromium(lab, bob.host)
        phone.join(ada.json("guest", "open")["url"], "Kim", ada)
        yield from files(phone, ada, bob)
        yield loading(phone)


def loading(phone: Chromium) -> Figure:
    phone.devtools("Page.addScriptToEvaluateOnNewDocument", source=STOPWATCH)
    phone.devtools("Emulation.setCPUThrottlingRate", rate=4)
    phone.devtools("Network.enable")
    phone.devtools(
        "Network.emulateNetworkConditions",
        offline=False,
        latency=20,
        downloadThroughput=1.25e6,
        uploadThroughput=1.25e6,
    )

    def load() -> float:
        phone.reload()
        return float(eventually(lambda: phone.evaluate("window.usableAt"), "the page is usable")) / 1000

    (took,) = medians(5, load)
    size = phone.evaluate("performance.getEntries().reduce((sum, each) => sum + (each.encodedBodySize ?? 0), 0)")
    return Figure(
        "The guest page is usable: Chromium slowed 4 times, 10 Mbit/s, 20 ms, nothing cached",
        f"{took:.2f} s, {size / 1000:.0f} kB",
        "",
        "1 s, 100 kB",
        took <= 1 and size < 100_000,
    )


def files(phone: Chromium, ada: Earshot, bob: Earshot) -> Iterator[Figure]:
    theirs, ours = make_file(bob.host, "large", GIB), make_file(ada.host, "large", GIB)
    ada.run("send-file", "kim", ours, "--no-wait")
    phone.shows("large")

    def until(host: Host, condition: str, start: float) -> float:
        host.run(f"until {condition} 2>/dev/null; do sleep 0.05; done", timeout=300)
        speed = GIB / (time.monotonic() - start) / 1e6
        host.run(f"rm -f {DOWNLOADS}/large ~/saved/*")
        return speed

    def upload() -> float:
        with warm_memory():
            start = time.monotonic()
            phone.type("#files", theirs)
            return until(ada.host, f"test -f {DOWNLOADS}/large", start)

    def download() -> float:
        with warm_memory():
            start = time.monotonic()
            phone.click("#log a")
            return until(bob.host, f'[ "$(stat -c %s ~/saved/large* 2>/dev/null)" = {GIB} ]', start)

    def own() -> float:
        with warm_memory():
            speed = GIB / seconds(ada.host, f"earshot send-file bob {ours}") / 1e6
        bob.host.run(f"rm {DOWNLOADS}/large")
        return speed

    up, down, baseline = medians(3, upload, download, own)
    page = int(ada.host.run("grep VmHWM /proc/$(pgrep -f 'guest serv[e]')/status").out.split()[1]) * 1024
    for way, speed in (("upload from", up), ("download to", down)):
        yield Figure(
            f"1 GiB {way} Chromium",
            f"{speed:.0f} MB/s, {speed / baseline:.0%}",
            f"`send-file` {baseline:.0f} MB/s",
            "50%",
            speed >= baseline / 2,
        )
    yield Figure(
        "Peak memory of the page's process meanwhile",
        f"{page / 1e6:.0f} MB",
        f"the service {peak_memory(ada) / 1e6:.0f} MB",
        "64 MB",
        page <= 64e6,
    )


def room(lab: Namespaces, ada: Earshot) -> Figure:
    ada.run("room", "create", "class")
    url = ada.json("guest", "open", "+class")["url"]
    guests = [Guest(lab, url).join(f"guest{number}", ada) for number in range(30)]

    def arrival(guest: Guest, text: str) -> float:
        while text not in [entry["text"] for entry in guest.news(waits=True)["entries"]]:
            pass
        return time.monotonic()

    delays = []
    with ThreadPoolExecutor(len(guests)) as pool:
        for text in map(str, range(20)):
            waits = [pool.submit(arrival, guest, text) for guest in guests]
            time.sleep(0.3)
            start = time.monotonic()
            guests[0].post(text).json()
            delays.append(max(wait.result() for wait in waits) - start)
    ada.run("guest", "close")
    return Figure(
        "A guest's message reaches the last of 30 guests in a room (clients in Python), worst of 20",
        f"{max(delays):.3f} s",
        f"median {statistics.median(delays):.3f} s",
        "0.2 s",
        max(delays) <= 0.2,
    )
