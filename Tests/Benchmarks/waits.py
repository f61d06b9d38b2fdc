"""How long a person waits when something is wrong. The scenarios check only that the wait ends."""

import contextlib
import resource
import statistics
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import faults
from earshot import Earshot, install, stage_binaries
from figures import Figure, hosts, medians
from lab.bluez import MockBlueZ
from lab.host import eventually
from lab.namespaces import Namespaces
from radio import ROUNDS, two_laptops
from story import NumberedStream
from visitors import Visitors


def timed(action: Callable[[], object]) -> float:
    began = time.monotonic()
    action()
    return time.monotonic() - began


def wait(measure: str, took: float, limit: float, baseline: str = "") -> Figure:
    return Figure(measure, f"{took:.2f} s" if took < 3 else f"{took:.1f} s", baseline, f"{limit:g} s", took <= limit)


def hung_daemons() -> Iterator[Figure]:
    def durations(hung: bool) -> list[float]:
        with hosts("ada") as (host,):
            ada, bluez = Earshot(host), MockBlueZ(host)
            ada.configure(transports="tcp,rfcomm")
            ada.start()
            eventually(lambda: bluez.calls("Set"), "there is something to undo at the stop")
            if hung:
                host.daemon("pause", "dbus")
            return [timed(partial(ada.run, command, check=False)) for command in ("doctor", "stop", "links")]

    rounds = [durations(False) + durations(True) for _ in range(ROUNDS)]
    usual = [statistics.median(column) for column in zip(*rounds, strict=True)]
    for index, (what, limit) in enumerate((("`doctor`", 3), ("`stop`", 3), ("Starting the service", 1))):
        yield wait(f"{what} while D-Bus hangs", usual[index + 3], limit, f"while it answers {usual[index]:.2f} s")


def crowd() -> Iterator[Figure]:
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    with Namespaces("ada", "bob", "far") as lab, contextlib.closing(Visitors(lab, lab.hosts[-1])) as visitors:
        install(stage_binaries(), lab.hosts)
        ada, bob = map(Earshot, lab.hosts[:2])
        bob.befriend(ada)

        def call() -> None:
            with contextlib.suppress(ConnectionError):
                visitors.link(ada)

        def worst_delay(callers: int) -> float:
            stream = NumberedStream(bob, ada)
            with ThreadPoolExecutor(1) as pool:
                calls = [pool.submit(call) for _ in range(callers)]
                stream.flow_until(30, via="tcp")
                while not all(each.done() for each in calls):
                    stream.send_one()
                    time.sleep(stream.pause)
            visitors.close()
            return max(stream.finish())

        crowded, alone = medians(ROUNDS, partial(worst_delay, 1000), partial(worst_delay, 0))
    yield wait("Worst chat delay while 1,000 strangers call", crowded, 1, f"with none {alone:.2f} s")


def contact() -> Iterator[Figure]:
    with two_laptops() as story:
        lab, ada, bob = story.lab, story.ada, story.bob

        def begin(adverts_per_one_heard: int) -> None:
            lab.reset()
            lab.set_wifi(bob.host, working=False)
            lab.air.adverts_per_one_heard = adverts_per_one_heard

        def first_message(adverts_per_one_heard: int) -> float:
            begin(adverts_per_one_heard)
            bob.configure(accept="all")
            bob.spawn("watch")
            return timed(partial(ada.host.run, "earshot invite bob --yes && earshot send bob hello"))

        clear, lossy = medians(ROUNDS, partial(first_message, 1), partial(first_message, 4))
        yield wait("From no service to a stranger's first message, over LE (emulated)", clear, 20)
        yield wait("The same with three adverts in four lost (emulated)", lossy, 20)

        begin(4)
        events = ada.watch()
        bob.start()
        ada.spawn("peers", "--wait", "200")
        ada.await_state(bob, "nearby")
        eventually(lambda: ":" not in ada.host.run("ls /sys/class/bluetooth").out, "only adverts vouch for Bob", 90)
        lab.set_bluetooth(ada.host, bob.host, in_range=False)
        took = timed(partial(events.wait_for, "peer", state="away"))
        yield wait("Until a stranger who has gone leaves the list, with that loss (emulated)", took, 15)


def recovery() -> Iterator[Figure]:
    kinds = [faults.out_of_range, faults.bluetoothd_killed, faults.unplugged, faults.rfkill, faults.power_off]
    with two_laptops() as story:
        for user in (story.ada, story.bob):
            user.configure(transports="all")
        story.set_working("tcp", False)
        story.ada.befriend(story.bob)
        took = [faults.recover_from(fault, story.lab, story.ada, story.bob) for fault in kinds]
    yield wait("From the end of a Bluetooth fault to delivery, worst of five kinds (emulated)", max(took), 20)


def scanning() -> Iterator[Figure]:
    with two_laptops() as story:
        lab, ada, bob = story.lab, story.ada, story.bob
        for user in (ada, bob):
            user.configure(transports="all")
        story.set_working("tcp", False)
        ada.befriend(bob)

        def share(seconds: float) -> float:
            radio = lab.activity(ada.host)
            time.sleep(seconds)
            return radio.share_of_time_scanning()

        lab.set_bluetooth(ada.host, bob.host, in_range=False)
        time.sleep(240)  # until Ada has stopped dialling Bob, and listening for him
        saving = share(3 * 61.4)
        ada.run("send", "bob", "welcome back", "--no-wait")
        time.sleep(5)
        waiting = share(2 * 17)
        radio = lab.activity(ada.host)
        eventually(lambda: radio.share_of_time_scanning() > 0, "a round begins")
        time.sleep(1.5)  # the worst moment to return is when it has just ended
        lab.set_bluetooth(ada.host, bob.host, in_range=True)
        took = timed(partial(ada.await_delivery, bob))
    for when, result in (
        ("nobody looks and nothing waits", saving),
        ("a message waits for an absent contact", waiting),
    ):
        yield Figure(f"Scanning while {when} (emulated)", f"{result:.1%} of the time", "", "3%", result <= 0.03)
    yield wait("From that contact's return, just after a round, to delivery (emulated)", took, 20)
