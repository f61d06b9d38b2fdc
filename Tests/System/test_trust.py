"""What the service refuses to peers that misbehave, and what nobody can overhear."""

import contextlib
import secrets
import socket

import pytest

from earshot import Earshot
from second_client import (
    CONTACTS,
    Chat,
    Control,
    Frame,
    Invitation,
    Reason,
    Record,
    blob,
    record,
    session_named,
    text,
    varint,
)

DATA = "/run/home/.local/share/earshot"
ROOMS = session_named("rooms")


@pytest.fixture
def lab(namespaces):
    return namespaces("ada", "bob", "far", daemons=())


@pytest.fixture
def ada(lab):
    ada = Earshot(lab.hosts[0])
    ada.configure(accept_files="contacts")
    ada.start()
    return ada


@pytest.fixture
def bob(lab):
    bob = Earshot(lab.hosts[1])
    bob.start()
    return bob


def befriend(ada, bob):
    ada.run("connect", bob.host.address)
    ada.befriend(bob)


def room_post(room, words):
    return record(Record.ITEM, text("post") + blob(bytes.fromhex(room)) + b"\0" + text(words) + b"\0\1\0")


def open_stream(peer, channel, purpose, name, header=b""):
    peer.send_control(Control.OPEN_STREAM, varint(CONTACTS, channel, purpose) + text(name) + blob(header))


def on_disk(user, words):
    return user.host.succeeds(f"grep -rqF {words} ~")


def test_a_stranger_can_send_nothing_even_under_a_contacts_name(ada, bob, visitors):
    befriend(ada, bob)
    room = ada.json("room", "create", "trip")[0]["id"]
    listener = ada.spawn("pipe", "--listen")
    peer = visitors.peer(ada, name="bob")
    channels = [peer.join(session, session) for session in (CONTACTS, ROOMS)]
    message = record(Record.TEXT, text("1") + text("smuggled")) + room_post(room, "smuggled")
    for channel in channels:
        peer.link.send_frame(Frame.DATA, varint(channel, 0) + blob(message))
        peer.link.send_frame(Frame.DATAGRAM, varint(channel) + message)
    offer = text("0123abcd") + text("smuggled") + varint(1, 1, 0, 0)
    open_stream(peer, channels[1] + 2, 0, "pipe")
    open_stream(peer, channels[1] + 4, 1, "", offer)

    peer.wait(lambda: len(peer.got(Control.RESET_STREAM)) == 2 and peer.got(Control.LEAVE))
    assert [peer.outgoing[channel].credit for channel in channels] == [0, 0]
    assert peer.profile.addresses == []
    ada.run("send", "bob", "private")
    assert [message["text"] for message in bob.history(ada)] == ["private"]
    assert b"private" not in peer.link.received and not peer.got(Control.JOIN)
    assert (ada.json("inbox"), ada.json("files"), listener.status) == ([], [], None)
    assert not on_disk(ada, "smuggled")


def test_a_contact_cannot_post_to_a_room_that_it_is_not_in(ada, visitors):
    room = ada.json("room", "create", "trip")[0]["id"]
    chat = visitors.contact(ada)
    chat.send(room_post(room, "smuggled"))
    chat.peer.wait(lambda: any(kind == Record.REFUSAL for kind, _ in chat.records))
    chat.send_text("direct", "welcome")
    chat.peer.wait(lambda: chat.receipts == ["direct"])
    assert (on_disk(ada, "smuggled"), on_disk(ada, "welcome")) == (False, True)


def test_a_receipt_counts_only_from_the_addressee(ada, bob, visitors):
    befriend(ada, bob)
    chat = visitors.contact(ada)
    bob.run("stop")
    [queued] = ada.json("send", "bob", "for bob", "--no-wait")
    chat.send(record(Record.RECEIPT, text(queued["id"])))
    chat.send_text("after", "done")
    chat.peer.wait(lambda: chat.receipts)
    assert [message["status"] for message in ada.history(bob)] == ["queued"]


def test_a_blocked_key_gets_nothing_but_a_refusal(ada, visitors):
    peer = visitors.contact(ada).peer
    ada.run("block", "far")
    peer.wait(lambda: peer.ended)
    link = visitors.link(ada, peer.identity)
    link.read_to_end()
    assert link.received == blob(bytes([Frame.CLOSE, Reason.REFUSED]))


def test_a_hidden_service_tells_a_stranger_no_name_and_still_takes_contacts(ada, visitors):
    contact = visitors.contact(ada).peer
    contact.close(Reason.STOPPING)
    ada.configure(visible="no")
    link = visitors.link(ada)
    link.read_to_end()
    assert link.received == blob(bytes([Frame.CLOSE, Reason.REFUSED]))
    assert Chat(visitors.peer(ada, identity=contact.identity)).connected().peer.profile.name == "ada"


def test_somebody_in_between_makes_the_codes_differ(ada, bob, visitors):
    """The relay passes every step on unchanged, which is the best that it can do."""
    to_ada, to_bob, bobs_events = visitors.peer(ada, name="bob"), visitors.peer(bob, name="ada"), bob.watch()
    inviting = ada.spawn("invite", "bob", "--json")
    inviting.close_input()
    incoming, outgoing = Invitation.received(to_ada), Invitation(to_bob)
    fields = incoming.expect(Control.INVITE)
    outgoing.invite(session=fields.varint(), commitment=fields.blob())
    incoming.challenge(outgoing.expect(Control.CHALLENGE).take(32))
    outgoing.reveal(incoming.expect(Control.REVEAL).take(32))
    bobs_code = bobs_events.wait_for("invitation")["code"]
    incoming.accept()
    Chat(to_ada)
    assert inviting.wait() == 0, inviting.err
    adas_code = ada.json("invite", "bob")["code"]
    assert adas_code != bobs_code
    assert bob.run("accept", "ada", "--code", adas_code, check=False).status == 1


def test_an_inviter_cannot_choose_its_nonce_after_seeing_ours(ada, visitors):
    invitation = Invitation(visitors.peer(ada))
    invitation.invite(secrets.token_bytes(32))
    invitation.expect(Control.CHALLENGE)
    invitation.reveal(secrets.token_bytes(32))
    assert invitation.peer.wait(lambda: invitation.peer.ended).reason == Reason.VIOLATION
    assert ada.json("inbox") == []


def test_a_capture_of_tcp_holds_no_text_or_name(lab, ada, bob):
    ada.configure(name="Adelheid")
    with lab.inside(ada.host), socket.socket(socket.AF_PACKET, socket.SOCK_RAW, socket.htons(3)) as tap:
        tap.bind(("wlan0", 0))
        ada.name = "Adelheid"
        befriend(ada, bob)
        ada.run("send", "bob", "confidential " * 100)
        captured = b""
        with contextlib.suppress(BlockingIOError):
            while True:
                captured += tap.recv(1 << 16, socket.MSG_DONTWAIT)
    assert b"earshot/1" in captured, "the handshake's one clear word shows that the tap works"
    assert b"confidential" not in captured and b"Adelheid" not in captured


def test_another_local_user_reaches_neither_the_files_nor_the_socket(ada, visitors):
    visitors.contact(ada)
    control = ada.host.run(f"head -n 1 {DATA}/lock").out.strip()
    script = f"from socket import *; s = socket(AF_UNIX); s.connect('{control}'); s.send(b'?\\n'); print(s.recv(999))"
    ask = f'python3 -c "{script}"'
    assert "not a request" in ada.host.run(ask).out

    def as_other(command):
        return ada.host.run(f"setpriv --reuid 4242 --regid 4242 --clear-groups {command}", root=True, check=False)

    # Homes are often open to all, so they must not be what keeps others out.
    ada.host.run("chmod 755 ~ ~/.local ~/.local/share ~/.config $XDG_RUNTIME_DIR")
    for command in (ask, f"ls {DATA}", f"cat {DATA}/earshot.db", f"cat {DATA}/identity.pem", "cat .config/*/config"):
        refused = as_other(command)
        assert refused.status != 0 and "Permission denied" in refused.err, command
    ada.host.run(f"chmod 777 $(dirname {control}) {control}")
    assert "not a request" not in as_other(ask).out
