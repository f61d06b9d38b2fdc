"""Whatever happens to a laptop's Bluetooth, queued messages arrive soon after it ends, with nobody's help."""

import contextlib
import time

import pytest

from bluez import set_adapter_property, set_rfkill
from earshot import Earshot
from lab.host import eventually

RECOVERY_LIMIT = 20


@contextlib.contextmanager
def out_of_range(lab, ada, bob):
    lab.set_bluetooth(ada.host, bob.host, in_range=False)
    yield
    ada.await_state(bob, "reconnecting", "away")
    lab.set_bluetooth(ada.host, bob.host, in_range=True)


@contextlib.contextmanager
def long_out_of_range(lab, ada, bob):
    with out_of_range(lab, ada, bob):
        yield
        eventually(lambda: "no advert is heard" in ada.run("links").out, "Ada has stopped dialling", 120)
        time.sleep(70)


@contextlib.contextmanager
def rfkill(lab, ada, bob):
    set_rfkill(bob.host, blocked=True)
    yield
    set_rfkill(bob.host, blocked=False)


@contextlib.contextmanager
def power_off(lab, ada, bob):
    set_adapter_property(bob.host, "Powered", "boolean:false")
    yield
    set_adapter_property(bob.host, "Powered", "boolean:true")


@contextlib.contextmanager
def unplugged(lab, ada, bob):
    bob.host.set_adapter(plugged_in=False)
    yield
    bob.host.set_adapter(plugged_in=True)


@contextlib.contextmanager
def bluetoothd_killed(lab, ada, bob):
    bob.host.daemon("kill", "bluetoothd")
    yield
    bob.host.daemon("start", "bluetoothd")


@contextlib.contextmanager
def bluetoothd_late(lab, ada, bob):
    bob.run("stop")
    bob.host.daemon("stop", "bluetoothd")
    yield
    bob.host.daemon("start", "bluetoothd")


@contextlib.contextmanager
def asleep(lab, ada, bob):
    lab.set_bluetooth(ada.host, bob.host, in_range=False)
    yield
    lab.sleep(bob.host)
    lab.set_bluetooth(ada.host, bob.host, in_range=True)


@pytest.mark.parametrize(
    "faults",
    [
        [out_of_range, bluetoothd_killed, unplugged],
        pytest.param([rfkill, power_off, bluetoothd_late, asleep], marks=pytest.mark.thorough),
        pytest.param([unplugged] * 6, marks=pytest.mark.thorough),
        pytest.param([long_out_of_range], marks=pytest.mark.thorough),
    ],
    ids=["one after another", "switched off", "replugged often", "after minutes"],
)
def test_queued_messages_arrive_soon_after_each_fault(laptops, faults):
    ada, bob = map(Earshot, laptops.hosts)
    laptops.set_wifi(bob.host, working=False)
    ada.befriend(bob)
    for fault in faults:
        name = fault.__name__
        with fault(laptops, ada, bob):
            ada.run("send", "bob", name, "--no-wait")
            bob.run("send", "ada", name, "--no-wait")
        ended = time.monotonic()
        for user, other in ((ada, bob), (bob, ada)):
            user.await_delivery(other)
        took = time.monotonic() - ended
        print(f"{name}: delivered within {took:.1f} s of its end")
        assert took <= RECOVERY_LIMIT, name
        # A link that outlived the fault would hide a transport that is still down.
        eventually(lambda: bob.transport("le")["state"] == "up", "Bob's LE is up")
    assert len(bob.history(ada)) == 2 * len(faults)
