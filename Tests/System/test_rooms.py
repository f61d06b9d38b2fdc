"""Rooms, and the cards and files that are sent to them."""

import itertools
import json

import pytest

from connections import assert_nobody_dials
from earshot import Earshot
from lab.firewall import drop_incoming_tcp
from lab.host import eventually
from screen import Screen
from transfers import downloads, make_file


def members(user, name="trip"):
    return sorted(next((room["members"] for room in user.json("room", "list") if room["name"] == name), []))


def said(user):
    return [message["text"] for message in user.json("history", "+trip")]


def await_members(users):
    names = sorted(user.name for user in users)
    for user in users:
        eventually(lambda u=user: members(u) == names, f"{user.name} knows every member", 90)


@pytest.fixture
def lab(namespaces):
    return namespaces("ada", "bob", "cy")


@pytest.fixture
def trio(lab):
    """Bob is Ada's contact, and Cy a stranger to both."""
    ada, bob, cy = users = list(map(Earshot, lab.hosts))
    ada.befriend(bob)
    watches = [bob.watch(), cy.watch()]
    ada.run("room", "create", "trip")
    shown = ada.run("room", "invite", "trip", "bob", "cy").err
    codes = [events.wait_for("invitation", room="trip")["code"] for events in watches]
    assert codes[0] is None and codes[1] in shown
    for user in (bob, cy):
        user.run("accept", "+trip")
    await_members(users)
    return ada, bob, cy


def test_members_who_are_no_contacts_share_the_room_and_nothing_else(trio):
    ada, bob, cy = trio
    events = bob.watch()
    cy.run("send", "+trip", "hello all")
    assert events.wait_for("message", text="hello all")["room"] == "trip"
    assert [peer["name"] for peer in cy.json("peers") if peer["contact"]] == []
    for command in (["send", "bob", "psst"], ["send-file", "bob", "/etc/hostname"], ["pipe", "bob"]):
        assert cy.run(*command, check=False).status == 2

    ada.configure(accept_files="contacts")
    sending = bob.spawn("send-file", "+trip", make_file(bob.host, "map.pdf", 5000))
    offer = eventually(lambda: cy.json("files"), "Cy is asked")[0]
    assert (offer["room"], offer["status"]) == ("trip", "offered")
    cy.run("files", "accept", offer["id"])
    assert sending.wait() == 0
    assert downloads(ada) == downloads(cy) == ["map.pdf"]

    cy.run("leave", "+trip")
    events.wait_for("left", room="trip", **{"from": "cy"})
    await_members([ada, bob])
    ada.run("send", "+trip", "just us")
    assert (said(cy), cy.run("send", "+trip", "x", check=False).status) == (["hello all"], 2)

    cy.await_state(bob, "nearby")
    bob.run("room", "invite", "trip", "cy")
    eventually(lambda: cy.run("accept", "+trip", check=False).status == 0, "Cy is back")
    await_members(trio)
    ada.run("send", "+trip", "again")
    assert said(cy) == ["hello all", "again"]


def test_who_was_away_gets_everything_once_with_replies_below_their_questions(trio):
    ada, bob, cy = trio
    cy.run("stop")
    asked = ada.run("send", "+trip", "question", "--timeout", "0.5", check=False)
    assert (asked.status, "cy is not in reach" in asked.err) == (4, True)
    statuses = {each["to"]: each["status"] for each in ada.json("history", "+trip")[0]["deliveries"]}
    assert statuses == {"bob": "delivered", "cy": "queued"}
    screen = Screen(ada, "earshot chat +trip")
    screen.shows(r"… you: question\n.*queued for cy")
    screen.press("C-c")
    bob.run("send", "+trip", "reply", "--no-wait")
    ada.crash()

    cy.start()
    ada.start()
    for user in trio:
        eventually(lambda u=user: said(u) == ["question", "reply"], f"{user.name} has both in order")
    eventually(lambda: ada.json("outbox") == [], "Ada's outbox is empty")


def test_any_waits_for_one_member_and_the_others_still_get_it(trio):
    ada, bob, cy = trio
    for user in (bob, cy):
        user.run("stop")
    assert ada.run("send", "+trip", "first", "--any", "--timeout", "0.3", check=False).status == 4
    sending = ada.host.spawn("seq 3 | earshot send +trip --lines --any --json --timeout 60")
    bob.start()
    assert sending.wait(30) == 0
    assert [each["status"] for each in json.loads(sending.out)] == ["delivered"] * 3
    assert [each["to"] for each in ada.json("outbox")] == ["cy"] * 4
    cy.start()
    eventually(lambda: said(cy) == ["first", "1", "2", "3"], "Cy has them too")


def test_a_card_is_replaced_in_place_and_rivals_settle_alike(lab, trio):
    ada, bob, cy = trio
    events = cy.watch()
    image = make_file(ada.host, "menu.png", 40_000)
    card = ada.json("card", "+trip", "--caption", "Lunch?", "--state", "pizza=1", "--state", "a=b=c", "--image", image)
    first = events.wait_for("card", id=card["id"])
    assert (first["revision"], first["room"], first["state"]) == (1, "trip", {"pizza": "1", "a": "b=c"})
    assert cy.host.run(f"cksum < {first['image']}").out == ada.host.run(f"cksum < {image}").out
    ada.run("send", "+trip", "vote!")

    lab.set_wifi(bob.host, working=False)
    for user in (bob, cy):
        user.run("card", "+trip", "--replace", card["id"], "--caption", f"{user.name} wins", "--no-wait")
    lab.set_wifi(bob.host, working=True)
    winner = max((bob, cy), key=lambda user: user.json("status")["id"]).name
    for user in trio:
        eventually(lambda u=user: said(u) == [f"{winner} wins", "vote!"], f"{user.name} agrees")
        shown = user.json("card", "show", card["id"][:6])
        assert (shown["revision"], shown["from"], shown["state"], shown["image"]) == (2, winner, {}, None)
    for bad in (["--caption", ""], ["--caption", "x", "--state", "novalue"], ["--caption", "x", "--replace", "zz"]):
        assert ada.run("card", "+trip", *bad, check=False).status == 2


def test_a_room_of_thirty_two(namespaces):
    hosts = namespaces("ada", "bob").hosts
    users = [Earshot(host, profile=f"m{number:02}") for number, host in zip(range(32), itertools.cycle(hosts))]
    for user in users:
        user.configure(accept="all")
        user.start()
    users[0].run("room", "create", "trip")
    users[0].run("room", "invite", "trip", *(user.name for user in users[1:]), "--timeout", "60")
    await_members(users)
    for sending in [user.spawn("send", "+trip", user.name, "--timeout", "60", "--json") for user in users]:
        assert sending.wait(90) == 0, sending.err
        assert json.loads(sending.out)[0]["status"] == "delivered"
    for user in users:
        assert sorted(said(user)) == [other.name for other in users]


@pytest.mark.thorough
def test_a_room_spans_bluetooth_and_wifi(laptops):
    laptops.set_wifi(laptops.hosts[1], working=False)
    ada, bob = map(Earshot, laptops.hosts)
    cy = Earshot(ada.host, profile="cy")
    for user in (bob, cy):
        user.configure(accept="all")
        user.start()
    ada.run("room", "create", "trip")
    ada.run("room", "invite", "trip", "bob", "cy", "--timeout", "60")
    await_members([ada, bob, cy])
    events = cy.watch()
    for user in (ada, bob):
        user.run("send", "+trip", user.name, "--timeout", "60")
    assert [events.wait_for("message", text=name)["via"] for name in ("ada", "bob")] == ["tcp", "le"]


def test_a_roommate_is_not_dialled_on_another_services_port_on_anybodys_word(namespaces):
    ada, bob, cy = users = list(map(Earshot, namespaces("ada", "bob", "cy", daemons=()).hosts))
    cy.configure(port="2222")
    drop_incoming_tcp(bob.host)
    ada.run("room", "create", "trip")
    for user in (bob, cy):
        user.configure(accept="all")
    cy.start()
    ada.run("connect", f"{cy.host.address}:2222")
    bob.run("connect", ada.host.address)
    ada.run("room", "invite", "trip", "bob", "cy")
    await_members(users)
    eventually(lambda: "connect to it by hand" in bob.reason(cy, "tcp"), "links says why")
    assert_nobody_dials(bob)
    bob.run("connect", f"{cy.host.address}:2222")
    bob.run("send", "+trip", "through")
