"""Peers that go, come back, or want nothing to do with us."""

import shlex
import time
from pathlib import Path

import pytest

from connections import QUIET_SECONDS, assert_nobody_dials, await_one_link_each, dials, tcp_users
from lab.firewall import drop_incoming_tcp
from lab.host import eventually


def listed(user):
    return sorted((peer["name"], peer["state"]) for peer in user.json("peers"))


def reasons(user):
    return [link["reason"] for link in user.json("links")["links"]]


@pytest.mark.parametrize("ending", [pytest.param("stop", marks=pytest.mark.thorough), "crash"])
def test_a_stranger_that_ends_is_unlisted_and_listed_once_when_back_on_another_port(namespaces, ending):
    ada, bob = tcp_users(namespaces("ada", "bob"))
    bob.start()
    ada.await_state(bob, "nearby", timeout=15)
    if ending == "stop":
        bob.run("stop")
    else:
        bob.crash()
    # Well short of a heartbeat, so it is the closed socket that tells.
    ada.await_state(bob, None, timeout=5)
    bob.configure(port="47500")
    bob.start()
    await_one_link_each(ada, bob)
    assert listed(ada) == [("bob", "nearby")]


def test_a_stranger_that_drops_off_the_network_is_unlisted_though_avahi_remembers_it(namespaces):
    lab = namespaces("ada", "bob")
    ada, bob = tcp_users(lab)
    bob.start()
    ada.await_state(bob, "nearby", timeout=15)
    bobs_id = bob.json("status")["id"]
    eventually(lambda: bobs_id[:8] in ada.host.run("avahi-browse --all --cache --parsable").out, "Avahi knows bob")
    lab.set_wifi(bob.host, working=False)
    ada.await_state(bob, None, timeout=20)
    assert bobs_id[:8] in ada.host.run("avahi-browse --all --cache --parsable").out
    # Ada hears nothing of the restart, and still has the old socket.
    bob.crash()
    bob.start()
    lab.set_wifi(bob.host, working=True)
    await_one_link_each(ada, bob)
    assert listed(ada) == [("bob", "nearby")]


@pytest.mark.thorough
def test_nobody_is_dialled_after_a_decline_or_a_leave(namespaces):
    ada, bob, cat = tcp_users(namespaces("ada", "bob", "cat"))
    ada.befriend(bob)
    adas_events, cats_events = ada.watch(), cat.watch()
    invitation = ada.spawn("invite", "cat")
    invitation.close_input()
    cats_events.wait_for("invitation")
    cat.run("decline", "ada")
    assert invitation.wait() == 3 and "declined" in invitation.err
    bob.run("leave", "ada")
    assert adas_events.wait_for("left")["from"] == "bob"
    await_one_link_each(ada, bob, cat)
    assert_nobody_dials(ada, bob, cat)
    assert listed(ada) == [("bob", "nearby"), ("cat", "nearby")]


def test_a_contact_that_left_unheard_and_hid_is_not_dialled_at_any_address(namespaces):
    lab = namespaces("ada", "bob", daemons=())
    # This gives bob an address that never answers ada.
    lab.add_container_bridge(lab.hosts[1])
    lab.hosts[1].run("echo 1 > /proc/sys/net/ipv4/conf/wlan0/arp_ignore", root=True)
    ada, bob = tcp_users(lab)
    bob.start()
    ada.run("connect", bob.host.address)
    ada.befriend(bob)
    ada.run("send", "bob", "hello")
    bob.run("send", "ada", "goodbye")
    ada.run("stop")
    bob.run("leave", "ada")
    bob.configure(visible="false")
    bob.run("stop")
    bob.start()
    eventually(lambda: any("does not take our calls; next try in" in each for each in reasons(ada)), "why", 15)
    assert_nobody_dials(ada)
    assert ada.state_of(bob) == "away"


def test_a_peer_of_another_version_is_called_once_and_links_says_what_to_do(namespaces):
    lab = namespaces("ada", "bob")
    ada, _ = tcp_users(lab)
    script = Path(__file__).with_name("future_peer.py").read_text()
    future = lab.hosts[1].spawn(shlex.join(["python3", "-c", script, "earshot"]))
    advert = future.expect("id=")[1].strip()
    lab.hosts[1].spawn(f"avahi-publish -s first _earshot._tcp {advert}")
    remedy = "incompatible protocol version (99); update this machine"
    eventually(lambda: any(remedy in each for each in reasons(ada)), "links says why")
    assert ada.json("peers", "--wait", "1") == []
    time.sleep(QUIET_SECONDS)  # Avahi may find the address of the other IP version only now
    assert len(reasons(ada)) == 1
    assert dials(ada.host) <= 2, "at most once for each IP version"
    # After an update it would restart, and its new records can come before the old ones go.
    before = dials(ada.host)
    lab.hosts[1].spawn(f"avahi-publish -s second _earshot._tcp {advert}")
    eventually(lambda: dials(ada.host) > before, "ada calls again", 15)


@pytest.mark.thorough
def test_a_peer_that_refused_us_is_dialled_again_when_it_advertises_anew(namespaces):
    lab = namespaces("ada", "bob")
    drop_incoming_tcp(lab.hosts[0])
    ada, bob = tcp_users(lab)
    bob.start()
    ada.await_state(bob, "nearby", timeout=15)
    bob.configure(visible="false")
    ada.await_state(bob, None, timeout=15)
    bob.configure(visible="true")
    ada.await_state(bob, "nearby", timeout=15)
