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
