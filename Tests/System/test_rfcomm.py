"""The RFCOMM transport by itself, between two laptops: how it is found, dials and recovers."""

import time

import pytest

from bluez import adapter_property, set_adapter_property, set_rfkill
from lab.host import eventually

pytestmark = pytest.mark.thorough


class Probe:
    """One RFCOMM transport on a laptop."""

    def __init__(self, laptops, host):
        self.host = host
        self.address = laptops.bluetooth_address(host)
        self.job = host.spawn("exec TransportProbe obey rfcomm")

    def tell(self, command):
        self.job.write(command + "\n")

    def expect(self, pattern, timeout=60):
        return self.job.expect(pattern, timeout)[1]

    def show(self):
        self.tell("be visible")
        eventually(lambda: adapter_property(self.host, "Discoverable") == "true", "the adapter is discoverable")

    def dial(self, other):
        self.tell(f"dial {other.address}")
        return self.expect("^dial ")

    def talk_to(self, other):
        word = time.monotonic_ns()
        self.tell(f"send {word}")
        other.expect(f"^received .*{word}")

    def link_to(self, other):
        assert self.dial(other) == "dial succeeded\n"
        self.talk_to(other)
        other.talk_to(self)

    def await_idle_radio(self):
        """The link between two radios outlives the sockets on it by seconds."""
        eventually(lambda: ":" not in self.host.run("ls /sys/class/bluetooth").out, "the radio has no link")

    def stop(self):
        self.job.close_input()
        assert self.job.wait() == 0


@pytest.fixture
def start(laptops):
    def start_probe(host, status="up"):
        probe = Probe(laptops, host)
        probe.expect(f"^status {status}")
        return probe

    return start_probe


@pytest.fixture
def linked(laptops, start):
    ada, bob = (start(host) for host in laptops.hosts)
    bob.show()
    ada.link_to(bob)
    return ada, bob


def test_an_address_is_dialled_without_a_scan_once_the_call_is_expected(laptops, start):
    first, second = laptops.hosts
    ada, bob = start(first), start(second)
    bob.tell("expect-call")
    bob.expect("^expecting")
    ada.link_to(bob)
    ada.tell("strength")
    assert "unknown" not in ada.expect("^strength")

    bob.stop()
    assert adapter_property(second, "Discoverable") == "false"


def test_a_service_that_starts_late_is_found_despite_the_cache_and_lost_when_it_stops(laptops, start):
    first, second = laptops.hosts
    ada = start(first)
    set_adapter_property(second, "Discoverable", "boolean:true")
    ada.tell(f"dial {laptops.bluetooth_address(second)}")
    assert "not running there" in ada.expect("^dial ")

    ada.tell("be hidden eager")
    bob = start(second)
    ada.expect(f"^sighted {bob.address}")
    ada.link_to(bob)
    bob.stop()
    ada.expect(f"^lost {bob.address}")


def test_redial_after_out_of_range(laptops, linked):
    ada, bob = linked
    laptops.set_bluetooth(ada.host, bob.host, in_range=False)
    ada.expect("^ended")
    assert "does not answer" in ada.dial(bob)
    laptops.set_bluetooth(ada.host, bob.host, in_range=True)
    ada.link_to(bob)


def test_redial_after_either_side_is_killed(linked, start):
    ada, bob = linked
    bob.job.kill()
    ada.expect("^ended")
    bob = start(bob.host)
    ada.link_to(bob)
    ada.job.kill()
    bob.expect("^ended")
    start(ada.host).link_to(bob)
    assert adapter_property(bob.host, "DiscoverableTimeout") != "0"


@pytest.mark.parametrize("radios", ["connected", "idle"])
def test_crossed_dials_are_never_taken_for_a_refusal(linked, radios):
    ada, bob = linked
    ada.show()
    ada.tell("close")
    bob.expect("^ended")
    if radios == "idle":
        ada.await_idle_radio()
    ada.tell(f"dial {bob.address}")
    bob.tell(f"dial {ada.address}")
    outcomes = [ada.expect("^dial "), bob.expect("^dial ")]
    assert not any("refused" in outcome for outcome in outcomes)
    if "dial succeeded\n" not in outcomes:
        ada.link_to(bob)
    ada.talk_to(bob)


def test_rfkill(linked):
    ada, bob = linked
    set_rfkill(bob.host, blocked=True)
    assert "rfkill unblock" in bob.expect("^status off")
    ada.tell("close")
    set_rfkill(bob.host, blocked=False)
    bob.expect("^status up")
    ada.await_idle_radio()
    ada.show()
    bob.link_to(ada)


def test_discoverability_is_renewed_when_it_expires(laptops, start):
    host = laptops.hosts[0]
    set_adapter_property(host, "DiscoverableTimeout", "uint32:2")
    signals = host.spawn("exec dbus-monitor --system type=signal,member=PropertiesChanged")
    signals.expect("NameAcquired")
    start(host).tell("be visible")
    for value in ("true", "false", "true"):
        signals.expect('"Discoverable"')
        assert value in signals.expect("boolean")[1]


def test_power_off_and_on(linked):
    ada, bob = linked
    set_adapter_property(bob.host, "Powered", "boolean:false")
    assert "bluetoothctl power on" in bob.expect("^status off")
    ada.expect("^ended")
    set_adapter_property(bob.host, "Powered", "boolean:true")
    bob.expect("^status up")
    ada.tell("be hidden eager")
    ada.expect(f"^sighted {bob.address}")
    ada.link_to(bob)


def test_unplug_and_replug(laptops, linked):
    ada, bob = linked
    bob.host.set_adapter(plugged_in=False)
    bob.expect("^status unavailable there is no Bluetooth adapter")
    bob.host.set_adapter(plugged_in=True)
    bob.expect("^status up")
    ada.expect("^ended")
    ada.await_idle_radio()
    ada.show()
    bob.link_to(ada)


@pytest.mark.parametrize("ending", ["stop", "kill"])
def test_bluetoothd_restarts(linked, ending):
    ada, bob = linked
    bob.host.daemon(ending, "bluetoothd")
    bob.expect("^status unavailable bluetoothd is not running")
    ada.tell("close")
    bob.host.daemon("start", "bluetoothd")
    bob.expect("^status up")
    ada.tell("be hidden eager")
    ada.expect(f"^sighted {bob.address}")
    ada.link_to(bob)


def test_a_mute_bluetoothd_is_named_and_holds_up_no_stop(laptops, start):
    host = laptops.hosts[0]
    stopping = start(host)
    stopping.show()
    host.daemon("pause", "bluetoothd")
    try:
        stopping.stop()
        waiting = start(host, status="unavailable bluetoothd does not answer")
    finally:
        host.daemon("resume", "bluetoothd")
    waiting.expect("^status up")


def test_a_second_profile_takes_over_the_service(laptops, start):
    owner = start(laptops.hosts[0])
    waiting = start(owner.host, status="unavailable another profile or user")
    owner.stop()
    waiting.expect("^status up")


def test_discoverable_for_ever_is_never_switched_on(laptops, start):
    host = laptops.hosts[0]
    set_adapter_property(host, "DiscoverableTimeout", "uint32:0")
    probe = start(host)
    probe.show()
    assert adapter_property(host, "DiscoverableTimeout") == "180"
    probe.stop()
    assert [adapter_property(host, name) for name in ("Discoverable", "DiscoverableTimeout")] == ["false", "0"]


def test_dials_that_are_given_up_half_way_do_not_fail_the_next(laptops, start):
    ada, bob = (start(host) for host in laptops.hosts)
    bob.show()
    # It holds the radios together, as BlueZ does for a while after a call.
    holder = ada.host.spawn(f"""python3 -uc '
import socket
held = socket.socket(socket.AF_BLUETOOTH, socket.SOCK_SEQPACKET, socket.BTPROTO_L2CAP)
held.connect(("{bob.address}", 1))
input("held\\n")'""")
    holder.expect("held")
    for _ in range(5):
        ada.tell(f"give-up {bob.address}")
    ada.link_to(bob)
