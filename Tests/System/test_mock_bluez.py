"""What the emulated laptops cannot produce: several adapters, and a bluetoothd that never answers."""

import pytest

from earshot import Earshot
from lab.bluez import MockBlueZ, address_of
from lab.host import eventually


@pytest.fixture
def ada(namespaces):
    return Earshot(namespaces("ada", daemons=("dbus",)).hosts[0])


def await_adapter(user, name):
    def is_used():
        return {"state": "up", "interface": name}.items() <= user.transport("rfcomm").items()

    eventually(is_used, f"{name} is in use")


def test_one_adapter_is_chosen_and_kept_while_it_works(ada):
    bluez = MockBlueZ(ada.host, adapters=("hci0", "hci1", "hci2"))
    bluez.set_power("hci0", False)
    await_adapter(ada, "hci1")
    bluez.set_power("hci0", True)
    eventually(bluez.scans, "a scan")
    assert ada.transport("rfcomm")["interface"] == "hci1"
    assert {scan.adapter for scan in bluez.scans()} == {"hci1"}
    bluez.unplug("hci1")
    await_adapter(ada, "hci0")


def test_the_setting_overrides_the_choice_of_adapter(ada):
    bluez = MockBlueZ(ada.host, adapters=("hci0", "hci1", "hci2"))
    await_adapter(ada, "hci0")
    eventually(bluez.scans, "a scan")
    ada.configure(adapter="hci2")
    await_adapter(ada, "hci2")
    eventually(lambda: {scan.adapter for scan in bluez.scans() if not scan.stop} == {"hci2"}, "only hci2 scans")
    ada.configure(adapter=address_of("hci1").lower())
    await_adapter(ada, "hci1")
    bluez.unplug("hci1")
    eventually(lambda: "choose hci0" in (ada.transport("rfcomm")["reason"] or ""), "no other adapter stands in")


def test_an_inquiry_has_the_filter_that_new_bluez_needs(ada):
    """A filter by UUID crashes 5.87. Without a threshold, later releases keep quiet about a steady signal."""
    bluez = MockBlueZ(ada.host)
    ada.configure(transports="rfcomm")
    ada.start()
    assert eventually(bluez.scans, "a scan")[0].filter == {"Transport": "bredr", "RSSI": -127}


def test_a_bluetoothd_that_never_answers_does_not_hold_up_wifi(namespaces):
    ada, bob = map(Earshot, namespaces("ada", "bob").hosts)
    bluez = MockBlueZ(ada.host)
    bluez.behave("mute")
    bob.start()
    ada.befriend(bob)
    ada.run("send", "bob", "hello")
    # All of that came while the service was still waiting for the answer to its first call.
    assert bluez.calls("GetManagedObjects")
    assert ada.transport("rfcomm")["reason"] == "Bluetooth is starting"


def test_wifi_is_switched_on_while_bluetooth_is_stuck_stopping(ada):
    bluez = MockBlueZ(ada.host)
    ada.configure(transports="rfcomm")
    await_adapter(ada, "hci0")
    bluez.behave("mute")
    change = ada.spawn("config", "transports", "tcp")
    eventually(lambda: ada.transport("tcp")["state"] == "up", "Wi-Fi is up")
    assert change.status is None


def test_stop_does_not_wait_for_a_bluetoothd_that_has_hung(ada):
    bluez = MockBlueZ(ada.host)
    ada.configure(transports="rfcomm")  # beside LE the adapter is not made discoverable, and nothing is to be undone
    await_adapter(ada, "hci0")
    eventually(lambda: bluez.calls("Set"), "the adapter is made discoverable")
    bluez.behave("mute")
    ada.run("stop")
    assert "without waiting any longer" in ada.run("log").out


@pytest.mark.thorough
def test_links_names_a_bus_that_never_answers(ada):
    """Avahi's client then holds a lock of libdbus for good, which must not stop our own use of it."""
    MockBlueZ(ada.host)
    ada.host.daemon("pause", "dbus")
    eventually(lambda: "bus does not answer" in (ada.transport("rfcomm")["reason"] or ""), "the bus is blamed")
    ada.host.daemon("resume", "dbus")
    await_adapter(ada, "hci0")
