"""What can happen to Bob's Bluetooth. Each fault lasts for the body of a `with`."""

import contextlib
import time
from collections.abc import Callable, Iterator

from bluez import set_adapter_property, set_rfkill
from earshot import Earshot
from lab.crossing import CrossedCalls
from lab.host import eventually
from lab.laptops import Laptops

Fault = Callable[[Laptops, Earshot, Earshot], contextlib.AbstractContextManager[None]]


@contextlib.contextmanager
def out_of_range(lab: Laptops, ada: Earshot, bob: Earshot) -> Iterator[None]:
    lab.set_bluetooth(ada.host, bob.host, in_range=False)
    yield
    ada.await_state(bob, "reconnecting", "away")
    lab.set_bluetooth(ada.host, bob.host, in_range=True)


@contextlib.contextmanager
def first_calls_lost(lab: Laptops, ada: Earshot, bob: Earshot) -> Iterator[None]:
    with out_of_range(lab, ada, bob):
        yield
        lab.air.lose_le_requests()


@contextlib.contextmanager
def calls_crossed(lab: Laptops, ada: Earshot, bob: Earshot) -> Iterator[None]:
    with out_of_range(lab, ada, bob):
        yield
        lab.air.crossing = crossing = CrossedCalls()
    eventually(lambda: crossing.is_over, "one of the two has called")


@contextlib.contextmanager
def connection_forgotten(lab: Laptops, ada: Earshot, bob: Earshot) -> Iterator[None]:
    with out_of_range(lab, ada, bob):
        yield
        lab.air.hides_next_le_connection = True
    eventually(lambda: not lab.air.hides_next_le_connection, "one of the two has called")


@contextlib.contextmanager
def long_out_of_range(lab: Laptops, ada: Earshot, bob: Earshot) -> Iterator[None]:
    with out_of_range(lab, ada, bob):
        yield
        eventually(lambda: "no advert is heard" in ada.run("links").out, "Ada has stopped dialling", 120)
        time.sleep(70)


@contextlib.contextmanager
def rfkill(lab: Laptops, ada: Earshot, bob: Earshot) -> Iterator[None]:
    set_rfkill(bob.host, blocked=True)
    yield
    set_rfkill(bob.host, blocked=False)


@contextlib.contextmanager
def power_off(lab: Laptops, ada: Earshot, bob: Earshot) -> Iterator[None]:
    set_adapter_property(bob.host, "Powered", "boolean:false")
    yield
    set_adapter_property(bob.host, "Powered", "boolean:true")


@contextlib.contextmanager
def unplugged(lab: Laptops, ada: Earshot, bob: Earshot) -> Iterator[None]:
    lab.hosts[1].set_adapter(plugged_in=False)
    yield
    lab.hosts[1].set_adapter(plugged_in=True)


@contextlib.contextmanager
def bluetoothd_killed(lab: Laptops, ada: Earshot, bob: Earshot) -> Iterator[None]:
    bob.host.daemon("kill", "bluetoothd")
    yield
    bob.host.daemon("start", "bluetoothd")


@contextlib.contextmanager
def bluetoothd_late(lab: Laptops, ada: Earshot, bob: Earshot) -> Iterator[None]:
    bob.run("stop")
    bob.host.daemon("stop", "bluetoothd")
    yield
    bob.host.daemon("start", "bluetoothd")


@contextlib.contextmanager
def asleep(lab: Laptops, ada: Earshot, bob: Earshot) -> Iterator[None]:
    lab.set_bluetooth(ada.host, bob.host, in_range=False)
    yield
    lab.sleep(bob.host)
    lab.set_bluetooth(ada.host, bob.host, in_range=True)


def recover_from(fault: Fault, lab: Laptops, ada: Earshot, bob: Earshot) -> float:
    """Each writes to the other during the fault. Returns the seconds from its end until both messages are delivered."""
    with fault(lab, ada, bob):
        ada.run("send", "bob", fault.__name__, "--no-wait")
        bob.run("send", "ada", fault.__name__, "--no-wait")
    ended = time.monotonic()
    for user, other in ((ada, bob), (bob, ada)):
        user.await_delivery(other)
    took = time.monotonic() - ended
    # A link that outlived the fault would hide a transport that is still down.
    eventually(lambda: bob.transport("le")["state"] == "up", "Bob's LE is up")
    return took
