"""Rooms whose members carry each other's messages, and the admins who run them."""

import dataclasses

import pytest

from earshot import Earshot
from lab.host import eventually
from screen import Screen
from second_client import Identity, Record
from second_client.rooms import CARRIES_ROOMS, Entry, Log, join


def said(user, room="+team"):
    return [message["text"] for message in user.json("history", room)]


def members(user, room="team"):
    return {member["name"]: member for member in user.json("room", "members", room)}


def bring_in(inviter, *users):
    inviter.run("room", "invite", "team", *(user.name for user in users))
    for user in users:
        eventually(
            lambda u=user: [room["status"] for room in u.json("room", "list")] == ["member"], f"{user.name} is in"
        )


@pytest.fixture
def team(namespaces):
    """Ada has made the room, and Bob and Cy are in it. Dan is around. None are contacts."""
    users = list(map(Earshot, namespaces("ada", "bob", "cy", "dan").hosts))
    for user in users:
        user.configure(accept="all")
        user.start()
    users[0].run("room", "create", "team", "--share-history")
    bring_in(*users[:3])
    for user in users[:3]:
        eventually(
            lambda u=user: [m["in_reach"] for m in members(u).values()] == [True] * 3, f"{user.name} reaches all"
        )
    return users


def test_two_who_are_never_on_together_converse_and_a_newcomer_reads_it_all(team):
    ada, bob, cy, dan = team
    cy.run("stop")
    ada.run("send", "+team", "the bridge is out", "--any")
    ada.run("stop")
    bob.run("send", "+team", "go round", "--no-wait")
    cy.start()
    eventually(lambda: said(cy) == ["the bridge is out", "go round"], "Cy has both")
    cy.run("send", "+team", "agreed", "--any")
    cy.run("stop")
    ada.start()
    ada.run("send", "+team", "--no-wait", "good")
    eventually(lambda: ada.json("history", "+team")[0]["status"] == "delivered", "Ada learns that Cy has it")
    bring_in(bob, dan)
    eventually(lambda: len(said(dan)) == 4 and said(dan) == said(bob) == said(ada), "all have the same order")
    assert (members(ada)["dan"]["invited_by"], members(dan)["cy"]["invited_by"]) == ("bob", "ada")
    assert (members(ada)["cy"]["in_reach"], members(ada)["cy"]["last_heard"] is None) == (False, False)


def test_a_lost_laptop_is_removed_from_the_chat_by_a_second_admin(team):
    ada, bob, cy, dan = team
    refused = bob.run("room", "remove", "team", "ada", check=False)
    assert (refused.status, "ask ada" in refused.err) == (3, True)
    ada.run("room", "admin", "team", "bob")
    eventually(lambda: members(bob)["bob"]["role"] == "admin", "Bob is an admin")
    ada.run("stop")
    waiting = cy.spawn("send", "+team", "anybody?", "--timeout", "60")

    screen = Screen(bob, "earshot chat +team")
    screen.shows("cy: anybody")
    screen.enter("/room remove ada")
    screen.shows("Remove ada from \\+team for good")
    screen.press("C-y")
    screen.shows(r"ada +removed")
    assert (waiting.wait(30), "they were removed" in waiting.err) == (3, True)
    screen.press("Escape")
    screen.lacks("LAST HEARD")
    screen.shows(r"\* ada was removed")
    screen.enter("/room rename alps")
    screen.shows(r"\+team was renamed to \+alps by you")
    screen.enter("just us")
    eventually(
        lambda: cy.json("room", "list")[0]["name"] == "alps" and said(cy, "+alps")[-1] == "just us", "Cy follows"
    )

    ada.run("send", "+team", "from the thief", "--no-wait")
    bring_in(ada, dan)
    assert ada.run("send", "+team", "again", "--timeout", "3", check=False).status == 4
    cy.run("send", "+alps", "safe")
    for user in (bob, cy):
        assert user.json("room", "list")[0]["members"] in (["bob", "cy"], ["cy", "bob"])
        assert said(user, "+alps") == ["anybody?", "just us", "safe"]
    assert said(ada) == ["from the thief", "again"]


def test_roommates_become_contacts_on_a_members_word(team):
    _, bob, cy, _ = team
    cy.configure(accept="ask")
    events = cy.watch()
    screen = Screen(bob, "earshot invite cy; read", columns=160)
    assert "from +team, on the word of ada" in events.wait_for("invitation")["vouch"]
    cy.run("accept", "bob")
    screen.shows(r"need not be compared: you know this key from \+team, on the word of ada\.\s+cy is your contact")


def test_the_chat_asks_whether_a_new_room_shares_its_history(ada):
    screen = Screen(ada)
    for name, key in (("open", "C-y"), ("closed", "C-r")):
        screen.enter(f"/room create {name}")
        screen.shows(rf"Let newcomers to \+{name} read")
        screen.press(key)
        screen.shows(rf"> \+{name}")
    plain = Screen(ada, "earshot chat --plain", columns=120)
    plain.enter("/room create lines")
    plain.shows(r"Let newcomers to \+lines read .* Type y or n")
    plain.enter("y")
    plain.shows(r"now goes to \+lines")
    assert [room["shares_history"] for room in ada.json("room", "list")] == [True, False, True]


def test_the_second_client_carries_signs_and_is_caught_lying(ada, visitors):
    own = ada.json("status")["id"]
    room = bytes.fromhex(ada.json("room", "create", "team")[0]["id"])
    chats = [visitors.contact(ada, name, capabilities=CARRIES_ROOMS) for name in ("far", "near")]
    ada.run("room", "invite", "team", "far", "near", "--timeout", "0")
    for chat in chats:
        chat.send(join(room))
    eventually(lambda: len(members(ada)) == 3, "both are in")
    far, near = (chat.peer.identity for chat in chats)
    carrier = chats[1]

    ada.run("send", "+team", "hello", "--no-wait")
    carrier.peer.wait(lambda: Record.ENTRY in dict(carrier.records))
    hello = Entry.read(dict(carrier.records)[Record.ENTRY])
    key = hello.previous[16:48]
    assert hello.is_by(key) and not dataclasses.replace(hello, content=b"").is_by(key)
    carrier.send(hello.receipt(room, far), hello.receipt(room, Identity()))
    eventually(lambda: [each["to"] for each in ada.json("outbox")] == ["near"], "Far's receipt has been carried")

    log = Log(room, far, [own, far.id, near.id])
    warning = log.sign("warning", 2)
    reply = Log(room, near, [own, far.id, near.id]).sign("agreed", 3, citing=bytes.fromhex(far.id) + warning.position)
    forged = dataclasses.replace(warning, content=warning.content.replace(b"warning", b"go fast"))
    carrier.send(forged.carried(room), reply.carried(room))
    screen = Screen(ada, "earshot chat +team")
    screen.shows(r"\[missing: something that far wrote before this\]\n.*near: agreed")
    assert [[each["name"] for each in m["missing_before"]] for m in ada.json("history", "+team")] == [[], ["far"]]
    carrier.send(warning.carried(room))
    screen.shows(r"far: warning\n.*near: agreed")

    carrier.send(*(log.sign(words, 4, after=warning).carried(room) for words in ("left", "right")))
    screen.shows("far has told members of \\+team different things")
    assert (said(ada), members(ada)["far"]["forked"]) == (["hello", "warning", "agreed", "left", "right"], True)
