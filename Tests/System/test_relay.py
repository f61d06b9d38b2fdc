"""Contacts and roommates who cannot reach each other talk through those who can."""

import re

import pytest

from earshot import Earshot, install
from lab.firewall import drop_from
from lab.host import eventually
from lab.laptops import Laptops
from meshes import Mesh, await_relay, through
from screen import Screen
from second_client import Identity, Relay, invite
from second_client.peer import RELAYS
from story import NumberedStream
from transfers import DOWNLOADS, MIB, checksum, make_file, peak_memory


def assert_everything_passes(sender, receiver, size):
    events = receiver.watch()
    sender.run("send", receiver.name, "from afar", "--timeout", "60")
    assert events.wait_for("message", text="from afar")["via"] == "relay"
    source = make_file(sender.host, "big", size)
    sender.run("send-file", receiver.name, source, timeout=180)
    assert checksum(receiver.host, f"{DOWNLOADS}/big") == checksum(sender.host, source)
    listener = receiver.host.spawn("exec earshot pipe --listen </dev/null")
    eventually(lambda: sender.host.succeeds(f"echo piped | earshot pipe {receiver.name}"), "the pipe opens")
    assert (listener.wait(), listener.out) == (0, "piped\n")


def test_messages_files_and_pipes_cross_relays_who_do_not_know_the_ends(namespaces):
    mesh = Mesh(namespaces("ada", "bob", "cy", "dan", daemons=()), "ab bc cd", distant="ad")
    ada, bob, cy, dan = mesh.users
    assert (through(ada, dan), through(dan, ada)) == (["bob", None], ["cy", None])
    assert_everything_passes(ada, dan, 200 * MIB)
    assert peak_memory(bob) < 48e6
    assert re.search(r"dan +Relay +active .* through bob, then somebody else; ", ada.run("links").out)
    assert ada.json("ping", "dan", "--via", "relay", "--count", "1")[0]["via"] == "relay"
    (carried,) = bob.json("links")["relayed"]
    assert [peer["name"] for peer in carried["between"]] == ["ada", "cy"] and carried["bytes"] > 200 * MIB
    assert re.search(r"RELAYING BETWEEN .*\nada and cy +1 +2\d\d", bob.run("links").out)
    Screen(ada, "earshot chat dan").shows("Relay")

    dan.run("stop")
    ada.await_state(dan, "away", timeout=10)
    for user in (ada, bob, cy):
        user.crash()
        user.start()
    dan.run("send", "ada", "after everybody's restart", "--timeout", "30")

    cy.configure(relay="none")
    assert ada.run("send", "dan", "held up", "--timeout", "2", check=False).status == 4
    assert bob.json("links")["relayed"] == cy.json("links")["relayed"] == []
    cy.configure(relay="contacts")
    ada.await_delivery(dan)


def test_traffic_moves_to_another_relay_and_to_a_direct_link_with_nothing_lost(namespaces):
    lab = namespaces("ada", "bob", "cy", "dan", daemons=())
    mesh = Mesh(lab, "ab bd ac cd", distant="ad")
    ada, bob, cy, dan = mesh.users
    first, second = (bob, cy) if through(ada, dan) == ["bob"] else (cy, bob)
    stream = NumberedStream(ada, dan, pause=0.02)
    stream.flow_until(5, via="relay")
    lab.set_wifi(first.host, working=False)
    eventually(lambda: stream.send_one() or through(ada, dan) == [second.name], "the other relay takes over")
    mesh.set_range("ad", in_range=True)
    stream.flow_until(5, via="tcp")
    stream.finish()


def test_roommates_who_have_never_met_talk_through_their_inviter(namespaces):
    ada, bob, cy = Mesh(namespaces("ada", "bob", "cy", daemons=()), "ab bc").users
    bob.run("room", "create", "trip")
    bob.run("room", "invite", "trip", "ada", "cy")
    for user in (ada, cy):
        eventually(lambda u=user: u.succeeds("accept", "+trip"), f"{user.name} is invited")
    eventually(lambda: len(ada.json("room", "list")[0]["members"]) == 3, "Ada knows of Cy")
    ada.run("send", "+trip", "mind the ice", "--timeout", "30")
    assert [message["text"] for message in cy.json("history", "+trip")] == ["mind the ice"]
    assert through(cy, ada) == ["bob"]


@pytest.fixture
def lab(namespaces):
    return namespaces("ada", "bob", "far", daemons=())


def test_a_relay_sees_nothing_and_by_altering_or_dropping_gains_only_time(pair_apart, visitors):
    ada, bob = pair_apart
    identity, peers = Identity(), []
    for user in (ada, bob):
        user.configure(accept="all")
        peers.append(visitors.peer(user, identity=identity, capabilities=RELAYS))
        invite(peers[-1])
    seen = bytearray()
    relay = Relay(*peers)
    relay.tamper = honest = lambda piece: seen.extend(piece) or piece
    ada.run("send", "bob", "the secret word", "--timeout", "30")
    assert seen and b"secret" not in seen and b"bob" not in seen
    for name, tamper in {
        "altered": lambda piece: piece[:-1] + bytes([piece[-1] ^ 1]),
        "dropped": lambda _: b"",
    }.items():
        relay.tamper = tamper
        assert ada.run("send", "bob", name, "--timeout", "1", check=False).status == 4
        relay.tamper = honest
        ada.await_delivery(bob)
    assert [message["text"] for message in bob.history(ada)] == ["the secret word", "altered", "dropped"]
    assert relay.circuits > 2


@pytest.fixture
def pair_apart(lab):
    ada, bob = map(Earshot, lab.hosts[:2])
    bob.start()
    ada.run("connect", bob.host.address)
    ada.befriend(bob)
    drop_from(ada.host, bob.host)
    return ada, bob


@pytest.mark.thorough
def test_three_laptops_in_a_line_over_bluetooth_and_then_half_over_wifi(binaries):
    with Laptops("ada", "bob", "cy") as lab:
        install(binaries, lab.hosts)
        ada, bob, cy = users = [Earshot(host) for host in lab.hosts]
        for user in users:
            lab.set_wifi(user.host, working=False)
            user.configure(accept_files="contacts")
            user.start()
        for one, other in ((ada, bob), (bob, cy), (ada, cy)):
            one.befriend(other)
        radios = [lab.activity(host) for host in lab.hosts]
        lab.set_bluetooth(ada.host, cy.host, in_range=False)
        assert through(ada, cy) == ["bob"]
        assert_everything_passes(ada, cy, 300_000)
        print(ada.run("links").out, bob.run("links").out)
        assert [radio.pairings for radio in radios] == [0, 0, 0]

        for user in (bob, cy):
            lab.set_wifi(user.host, working=True)
        cy.configure(transports="tcp")
        ada.configure(transports="le,rfcomm", accept_files="contacts")
        cy.await_links(bob, tcp="active")
        await_relay(cy, ada)
        assert_everything_passes(cy, ada, 300_000)
        print(cy.run("links").out)
