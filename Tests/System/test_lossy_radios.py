"""Radios as they really are: adverts get lost, and Wi-Fi saves power."""

import time

import pytest

from earshot import Earshot
from lab.host import eventually

pytestmark = pytest.mark.thorough


def lose_adverts(lab):
    lab.set_wifi(lab.hosts[1], working=False)
    lab.air.adverts_per_one_heard = 4
    return [Earshot(host) for host in lab.hosts]


def make_first_contact(lab):
    ada, bob = lose_adverts(lab)
    bob.configure(accept="all")
    events = bob.watch()
    ada.host.run("earshot invite bob --yes && earshot send bob hello")
    assert events.wait_for("message")["via"] == "le"


def stay_and_leave(lab):
    ada, bob = lose_adverts(lab)
    watches = [ada.watch(), bob.watch()]
    ada.run("peers", "--wait", "15")
    ada.await_state(bob, "nearby")
    eventually(lambda: ":" not in ada.host.run("ls /sys/class/bluetooth").out, "only adverts vouch for them", 90)
    time.sleep(60)
    ada.spawn("peers", "--wait", "90")
    time.sleep(45)
    for events in watches:
        assert {event["state"] for event in events.all("peer")} == {"nearby"}

    lab.set_bluetooth(ada.host, bob.host, in_range=False)
    watches[0].wait_for("peer", state="away")


@pytest.mark.parametrize("scenario", [make_first_contact, stay_and_leave])
def test_laptops_that_hear_one_advert_in_four(laptops, scenario):
    scenario(laptops)


@pytest.mark.parametrize("scenario", [make_first_contact, stay_and_leave])
def test_desktops_that_hear_one_advert_in_four(desktops, scenario):
    scenario(desktops)


def test_wifi_that_saves_power_keeps_the_traffic(laptops):
    ada, bob = map(Earshot, laptops.hosts)
    ada.befriend(bob)
    ada.await_links(bob, tcp="active", le="standby")
    events, sender = bob.watch(), ada.spawn("send", "bob", "--lines")
    sender.write("begin\n")
    events.wait_for("message")
    adas_events = ada.watch()
    laptops.save_power(bob.host)
    for number in range(40):
        time.sleep(0.7)
        sender.write(f"{number}\n")
    events.wait_for("message", text="39")
    changes = [(link["kind"], link["state"]) for side in (events, adas_events) for link in side.all("link")]
    assert ("le", "active") not in changes
    assert "le" in {message["via"] for message in events.all("message")}, "what is held up also goes on standby"
