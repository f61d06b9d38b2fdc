"""Firewalls, and machines with more networks or fewer addresses than usual."""

import re

import pytest

from connections import assert_nobody_dials, await_one_link_each, dials, tcp_users
from lab.firewall import block_multicast, drop_incoming_tcp, isolate
from lab.host import eventually
from transfers import MIB, make_file, throttle


def assert_chat_works(one, other):
    for sender, receiver in ((one, other), (other, one)):
        sender.run("send", receiver.name, "hello", "--timeout", "15")


def assert_restarts_are_survived(one, other):
    for user, peer in ((one, other), (other, one)):
        user.run("stop")
        user.run("send", peer.name, "back again", "--timeout", "15")
        await_one_link_each(one, other)


def link_to(user, other):
    (link,) = user.links_to(other)
    return link


@pytest.mark.parametrize("firewalled", [0, pytest.param(1, marks=pytest.mark.thorough)], ids=["inviter", "invited"])
def test_strangers_meet_and_stay_in_touch_through_one_firewall(namespaces, firewalled):
    lab = namespaces("ada", "bob")
    drop_incoming_tcp(lab.hosts[firewalled])
    ada, bob = tcp_users(lab)
    bob.start()
    ada.await_state(bob, "nearby", timeout=15)
    ada.befriend(bob)
    bob.run("stop")
    bob.run("send", "ada", "back again", "--timeout", "15")
    await_one_link_each(ada, bob)


@pytest.mark.parametrize(
    "firewalled",
    [pytest.param(None, marks=pytest.mark.thorough), 0, 1],
    ids=["no firewall", "caller's firewall", "other's firewall"],
)
def test_contacts_find_each_other_again_without_multicast(namespaces, firewalled):
    lab = namespaces("ada", "bob")
    block_multicast(lab.hosts[0])
    ada, bob = tcp_users(lab)
    bob.start()
    ada.run("connect", bob.host.address)
    ada.befriend(bob)
    assert_chat_works(ada, bob)
    if firewalled is not None:
        drop_incoming_tcp(lab.hosts[firewalled])
    assert_restarts_are_survived(ada, bob)


def test_links_says_that_an_isolated_contact_does_not_answer(namespaces):
    ada, bob = tcp_users(namespaces("ada", "bob"))
    ada.befriend(bob)
    assert_chat_works(ada, bob)
    ada.run("stop")
    with isolate(bob.host):
        ada.run("send", "bob", "through at last", "--no-wait")
        reason = re.escape(bob.host.address) + r"(:\d+)? does not answer"
        eventually(lambda: re.search(reason, ada.run("links").out), "links says why", 15)
        assert ada.state_of(bob) == "away"
    eventually(lambda: ada.history(bob)[-1]["status"] == "delivered", "the message goes", 15)


def active_interface(user, other):
    return next((link["interface"] for link in user.links_to(other) if link["state"] == "active"), None)


def test_each_network_is_a_link_and_a_cable_carries_the_traffic_while_it_is_there(namespaces):
    lab = namespaces("ada", "bob")
    ada, bob = tcp_users(lab)
    bob.configure(accept_files="contacts")
    ada.befriend(bob)
    lab.add_network("eth0", "203.0.113")
    await_one_link_each(ada, bob, networks=2)
    assert active_interface(ada, bob) == active_interface(bob, ada) == "eth0"
    assert re.search(r"TCP on wlan0 +standby .* slower than the link on eth0", ada.run("links").out)
    ada.run("send-file", "bob", make_file(ada.host, "big", 16 * MIB))
    sent = {link["interface"]: link["sent_bytes"] for link in ada.links_to(bob)}
    assert sent["eth0"] > 16 * MIB > 100 * sent["wlan0"]
    assert_nobody_dials(ada, bob)

    events = ada.watch()
    ada.host.run("ip link set eth0 down", root=True)
    events.wait_for("link", state="failed", reason="eth0 went down", timeout=15)
    assert_chat_works(ada, bob)
    assert active_interface(ada, bob) == "wlan0"
    ada.host.run("ip link set eth0 up", root=True)
    eventually(lambda: active_interface(ada, bob) == "eth0", "the cable is back")


def test_a_cable_into_the_same_network_is_tried_at_the_address_that_has_a_link(namespaces):
    lab = namespaces("ada", "bob", daemons=())
    lab.hosts[1].run("echo 1 > /proc/sys/net/ipv6/conf/wlan0/disable_ipv6", root=True)
    ada, bob = tcp_users(lab)
    bob.start()
    ada.run("connect", bob.host.address)
    ada.befriend(bob)
    lab.plug_in(ada.host, "198.51.100.101")
    await_one_link_each(ada, bob, networks=2)
    assert {link["interface"] for link in ada.links_to(bob)} == {"eth0", "wlan0"}
    assert_nobody_dials(ada, bob)


def test_a_cable_that_proves_slow_gives_way(namespaces):
    lab = namespaces("ada", "bob")
    lab.add_network("eth0", "203.0.113")
    throttle(lab.hosts[0], "4mbit", "eth0")
    ada, bob = tcp_users(lab)
    bob.configure(accept_files="contacts")
    ada.befriend(bob)
    await_one_link_each(ada, bob, networks=2)
    ada.run("send-file", "bob", make_file(ada.host, "big", 32 * MIB))
    assert active_interface(ada, bob) == "wlan0"


def test_a_container_bridge_with_the_same_address_on_both_machines_misleads_nobody(namespaces):
    lab = namespaces("ada", "bob")
    for host in lab.hosts:
        lab.add_container_bridge(host)
    ada, bob = tcp_users(lab)
    ada.befriend(bob)
    assert_chat_works(ada, bob)
    events = ada.watch()
    bob.run("stop")
    # With bob away, ada tries all his addresses, and one of them is her own.
    ada.run("send", "bob", "anybody there?", "--timeout", "2", check=False)
    assert "does not answer" in link_to(ada, bob)["reason"]
    assert [(peer["name"], peer["state"]) for peer in ada.json("peers")] == [("bob", "away")]
    assert not [event for event in events.all("link") if "this very peer" in event["reason"]]
    bob.start()
    await_one_link_each(ada, bob)
    assert link_to(ada, bob)["interface"] == "wlan0"


def test_link_local_ipv6_is_enough_with_multicast_and_then_without(namespaces):
    lab = namespaces("ada", "bob")
    for host in lab.hosts:
        host.run("ip -4 addr flush dev wlan0", root=True)
    ada, bob = tcp_users(lab)
    bob.start()
    ada.await_state(bob, "nearby", timeout=15)
    ada.befriend(bob)
    await_one_link_each(ada, bob)
    assert link_to(ada, bob)["address"].startswith("[fe80:")
    for host in lab.hosts:
        host.daemon("stop", "avahi")
    assert_restarts_are_survived(ada, bob)


def test_a_contact_with_a_new_address_is_reached_without_multicast(namespaces):
    lab = namespaces("ada", "bob", daemons=())
    for host in lab.hosts:
        host.run("echo 1 > /proc/sys/net/ipv6/conf/wlan0/disable_ipv6", root=True)
    ada, bob = tcp_users(lab)
    bob.start()
    ada.run("connect", bob.host.address)
    ada.befriend(bob)
    bob.host.join_wifi("198.51.100.102")
    assert_chat_works(ada, bob)
    # Only ada can call now, so she must have stored the new address.
    drop_incoming_tcp(ada.host)
    ada.run("stop")
    ada.run("send", "bob", "found you", "--timeout", "15")
    assert link_to(ada, bob)["address"].startswith("198.51.100.102:")


def test_a_network_that_comes_later_is_announced_in_the_session_and_used_through_a_firewall(namespaces):
    lab = namespaces("ada", "bob", daemons=())
    ada, bob = tcp_users(lab)
    bob.start()
    ada.run("connect", bob.host.address)
    ada.befriend(bob)
    lab.add_network("eth0", "203.0.113")
    drop_incoming_tcp(bob.host)
    # An announcement made before these messages has arrived with them.
    assert_chat_works(ada, bob)
    events = ada.watch()
    for user in (ada, bob):
        user.host.run("ip link set wlan0 down", root=True)
    events.wait_for("link", state="failed", reason="wlan0 went down", timeout=15)
    assert_chat_works(ada, bob)
    await_one_link_each(ada, bob)
    assert link_to(bob, ada)["interface"] == "eth0"


def test_a_service_that_starts_with_no_network_follows_the_kernel(namespaces):
    ada, bob = tcp_users(namespaces("ada", "bob"))
    ada.host.run("ip link set wlan0 down", root=True)
    bob.start()
    eventually(lambda: "no network" in (ada.transport("tcp")["reason"] or ""), "links says what is missing")
    ada.host.join_wifi("198.51.100.101")
    ada.await_state(bob, "nearby", timeout=15)
    assert ada.transport("tcp")["detail"].startswith("198.51.100.101:")


def test_calls_of_strangers_that_cross_on_two_networks_leave_one_link_each(namespaces):
    lab = namespaces("ada", "bob", "cat")
    lab.add_network("eth0", "203.0.113")
    everybody = tcp_users(lab)
    for start in [user.spawn("links") for user in everybody]:
        assert start.wait() == 0
    await_one_link_each(*everybody)
    ada, bob, _ = everybody
    # Each address that a person names gets its own call, so these are duplicates for certain.
    before = dials(ada.host)
    for address in (bob.host.address, "203.0.113.2"):
        ada.run("connect", address)
    assert dials(ada.host) > before
    await_one_link_each(*everybody)
    assert_nobody_dials(*everybody)


@pytest.mark.thorough
def test_a_chat_does_not_notice_avahi_restarting(namespaces):
    ada, bob, cat = tcp_users(namespaces("ada", "bob", "cat"))
    ada.befriend(bob)
    events = ada.watch()
    for user in (ada, bob):
        user.host.daemon("stop", "avahi")
    assert_chat_works(ada, bob)
    for user in (ada, bob):
        user.host.daemon("start", "avahi")
    # Behind a firewall, ada must be browsing again to meet cat.
    drop_incoming_tcp(ada.host)
    cat.start()
    ada.await_state(cat, "nearby", timeout=15)
    assert {peer["state"] for peer in events.all("peer") if peer["name"] == "bob"} <= {"connected"}
