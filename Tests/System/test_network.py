"""Finding each other through a real Avahi, and what a network can throw at a link."""

import shlex

import pytest

from earshot import Earshot
from lab.host import eventually

# Exits once the far end has closed the connection, and fails if it does not.
SEND_JUNK = """
import random, socket, sys
junk = {
    "text": b"GET / HTTP/1.1\\r\\n\\r\\n",
    "noise": random.Random(1).randbytes(1 << 20),
    "broken handshake": bytes.fromhex("160303004001") + bytes(63),
}[sys.argv[1]]
with socket.create_connection((sys.argv[2], int(sys.argv[3])), timeout=30) as link:
    try:
        link.sendall(junk)
        while link.recv(4096):
            pass
    except ConnectionError:
        pass
"""


def users(lab):
    everybody = [Earshot(host) for host in lab.hosts]
    for user in everybody:
        user.configure(transports="tcp,rfcomm")
        user.start()
    return everybody


def test_junk_closes_only_the_link_that_it_came_on(namespaces):
    ada, bob = users(namespaces("ada", "bob"))
    ada.befriend(bob)
    before, events = bob.json("status"), bob.watch()
    for junk in ("text", "noise", "broken handshake"):
        ada.host.run(shlex.join(["python3", "-c", SEND_JUNK, junk, bob.host.address, str(before["port"])]))
        ada.run("send", "bob", f"after {junk}")
        events.wait_for("message", text=f"after {junk}")
    assert bob.json("status")["pid"] == before["pid"]
    assert {peer["state"] for peer in events.all("peer")} <= {"connected"}


def test_the_advert_holds_the_id_and_no_name_and_goes_when_hidden(namespaces):
    lab = namespaces("ada", "bob")
    ada = Earshot(lab.hosts[0])
    ada.configure(name="Augusta")
    adverts = lab.hosts[1].spawn("stdbuf -oL avahi-browse --all --resolve --parsable --no-db-lookup")
    ada.start()
    status = ada.json("status")
    adverts.expect(f'^=.*;{ada.host.address};{status["port"]};"id={status["id"]}"$')
    assert "Augusta" not in adverts.out
    ada.configure(visible="false")
    adverts.expect(f"^-.*;{status['id'][:8]}-")


@pytest.mark.parametrize("early", [(), ("dbus",)], ids=["with the bus", "alone"])
def test_avahi_is_used_when_it_starts_late(namespaces, early):
    ada, bob = users(namespaces("ada", "bob", daemons=early))
    eventually(lambda: "avahi-daemon" in (ada.transport("tcp").get("reason") or ""), "links names the remedy")
    for user in (ada, bob):
        user.host.daemon("start", "dbus")
        user.host.daemon("start", "avahi")
    ada.await_state(bob, "nearby")
    eventually(lambda: not ada.transport("tcp").get("reason"), "the complaint goes")


def test_avahi_is_used_again_after_it_crashes(namespaces):
    lab = namespaces("ada", "bob")
    ada, bob = map(Earshot, lab.hosts)
    ada.start()
    ada.host.daemon("kill", "avahi")
    eventually(lambda: ada.transport("tcp").get("reason"), "the crash is noticed")
    ada.host.daemon("start", "avahi")
    adverts = bob.host.spawn("stdbuf -oL avahi-browse --all --resolve --parsable --no-db-lookup")
    adverts.expect(f'"id={ada.json("status")["id"]}"')
    bob.start()
    ada.await_state(bob, "nearby")


def test_a_chat_follows_a_change_of_address(namespaces):
    ada, bob = users(namespaces("ada", "bob"))
    ada.befriend(bob)
    for user, address in ((ada, "198.51.100.101"), (bob, "198.51.100.102")):
        user.host.join_wifi(address)
    ada.run("send", "bob", "moved", "--timeout", "60")
    eventually(lambda: "198.51.100.102:" in bob.run("links").out, "links shows the new address")
    assert [message["text"] for message in bob.history(ada)] == ["moved"]
