"""A client written from the protocol pages alone talks to the real service, so the pages are enough."""

import json

import pytest

from second_client import Chat, Control, Identity, Reason, accept_invitation, invite

MEBIBYTE = 1 << 20


@pytest.fixture
def dial(visitors, ada):
    return lambda identity: visitors.peer(ada, identity=identity)


@pytest.fixture
def chat(ada, dial):
    ada.configure(accept="all")
    chat, _ = invite(dial(Identity()))
    return chat


def texts_from_far(ada):
    return [message["text"] for message in ada.json("history", "far") if message["status"] == "received"]


def exchange_greetings(ada, chat):
    chat.send_text("greeting", "grüß dich")
    chat.peer.wait(lambda: "greeting" in chat.receipts)
    assert texts_from_far(ada)[-1] == "grüß dich"
    [sent] = ada.json("send", "far", "hello 👋")
    assert chat.texts[-1] == (sent["id"], "hello 👋")


def test_the_client_invites_and_is_accepted(ada, dial):
    events = ada.watch()
    peer = dial(Identity())
    assert (peer.link.peer_id, peer.profile.name, peer.profile.addresses) == (ada.json("status")["id"], "ada", [])

    def accept(_code):
        events.wait_for("invitation")
        ada.run("accept", "far")

    chat, code = invite(peer, "it's me", meanwhile=accept)
    shown = events.wait_for("invitation")
    assert (shown["code"], shown["note"], shown["from_id"]) == (code, "it's me", peer.identity.id)
    exchange_greetings(ada, chat)
    assert ("tcp", f"{ada.host.address}:47474") in peer.profile.addresses


@pytest.mark.parametrize("lower", [True, False], ids=["odd channels", "even channels"])
def test_the_client_is_invited_and_accepts(ada, dial, lower):
    adas, own = sorted((Identity(), Identity()), key=lambda identity: identity.id, reverse=lower)
    ada.run("stop")
    stored = f"earshot-identity 1 ed25519 {adas.secret.hex()} id {adas.id}"
    ada.host.run(f"echo {stored} > ~/.local/share/earshot/identity.pem")
    ada.start()
    peer = dial(own)
    invitation = ada.spawn("invite", "far", "--json")
    invitation.close_input()
    chat, code = accept_invitation(peer)
    assert invitation.wait() == 0, invitation.err
    assert json.loads(invitation.out) == {"id": peer.identity.id, "name": "far", "code": code}
    exchange_greetings(ada, chat)


def test_more_than_a_window_of_the_largest_messages_goes_each_way(ada, chat):
    texts = [letter * MEBIBYTE for letter in "abcde"]
    for text in texts:
        chat.send_text(text[0], text)
    sending = ada.spawn("send", "far", "--lines")
    sending.write("\n".join(texts))
    sending.close_input()
    assert sending.wait() == 0, sending.err
    chat.peer.wait(lambda: chat.receipts == list("abcde"))
    assert [text for _, text in chat.texts] == texts
    assert texts_from_far(ada) == texts


def test_a_repeated_id_gets_a_receipt_again_and_each_text_is_stored_once(ada, chat):
    for text in ("first", "first", "second", "second"):
        chat.send_text("once", text)
    chat.peer.wait(lambda: chat.receipts == ["once"] * 4)
    assert texts_from_far(ada) == ["first", "second"]


@pytest.mark.parametrize("reason", [None, Reason.STOPPING], ids=["hung up", "stopped"])
def test_a_contact_comes_back_with_no_invitation_and_gets_what_was_queued(ada, dial, chat, reason):
    chat.peer.close(reason)
    [queued] = ada.json("send", "far", "while you were away", "--no-wait")
    chat = Chat(dial(chat.peer.identity))
    assert chat.peer.wait(lambda: chat.texts) == [(queued["id"], "while you were away")]
    exchange_greetings(ada, chat)
    assert [message["status"] for message in ada.json("history", "far")] == ["delivered", "received", "delivered"]
    assert not chat.peer.got(Control.INVITE)
