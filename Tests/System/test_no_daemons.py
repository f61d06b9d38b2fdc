"""The service needs neither D-Bus, BlueZ nor Avahi to start, and uses what there is."""

import pytest

from earshot import Earshot
from lab.host import eventually


def test_two_profiles_chat_with_no_daemon_and_no_network(namespaces):
    (host,) = namespaces("laptop", daemons=()).hosts
    host.run("ip link set wlan0 down", root=True)
    ada, bob = Earshot(host, profile="ada"), Earshot(host, profile="bob")
    bob.start()
    ada.await_state(bob, "nearby")
    adas_code, bobs_code = ada.befriend(bob)
    assert adas_code == bobs_code
    ada.run("send", "bob", "ping")
    bob.run("send", "ada", "pong")
    for user, other in ((ada, bob), (bob, ada)):
        assert [message["text"] for message in user.history(other)] == ["ping", "pong"]


def test_a_profile_that_crashes_leaves_no_ghost_and_is_found_again(namespaces):
    (host,) = namespaces("laptop", daemons=()).hosts
    ada, bob = Earshot(host, profile="ada"), Earshot(host, profile="bob")
    bob.start()
    ada.await_state(bob, "nearby")
    bob.crash()
    ada.await_state(bob, None)
    bob.start()
    ada.await_state(bob, "nearby")
    assert [peer["name"] for peer in ada.json("peers")] == ["bob"]


def test_links_says_what_is_missing(namespaces):
    ada = Earshot(namespaces("ada", daemons=()).hosts[0])
    ada.configure(transports="tcp,rfcomm")
    eventually(lambda: "Avahi" in (ada.transport("tcp").get("reason") or ""), "Avahi is missed")
    assert ada.transport("tcp")["state"] == "up"
    eventually(lambda: ada.transport("rfcomm").get("reason"), "Bluetooth is missed")
    assert ada.transport("rfcomm")["state"] == "unavailable"


@pytest.mark.parametrize("bus", ["absent", "mute"])
def test_the_service_starts_and_stops_with_no_working_bus(namespaces, bus):
    ada = Earshot(namespaces("ada", daemons=() if bus == "absent" else ("dbus",)).hosts[0])
    if bus == "mute":
        ada.host.daemon("pause", "dbus")
    assert ada.transport("tcp")["state"] == "up"
    assert ada.json("stop") == {"stopped": True}
