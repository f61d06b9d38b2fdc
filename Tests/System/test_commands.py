"""The commands between two hosts, as a script or a person uses them."""

import json
import signal
import unicodedata

import pytest

from earshot import Earshot, Watch
from lab.host import eventually


@pytest.fixture
def strangers(namespaces):
    ada, bob = map(Earshot, namespaces("ada", "bob").hosts)
    bob.start()
    ada.await_state(bob, "nearby")
    return ada, bob


@pytest.fixture
def contacts(strangers):
    ada, bob = strangers
    ada.befriend(bob)
    return ada, bob


def texts(history):
    return [message["text"] for message in history]


def test_a_decline_a_timeout_and_a_withdrawal_are_told_apart(strangers):
    ada, bob = strangers
    events = bob.watch()
    invitation = ada.spawn("invite", "BOB", "--note", "it is me")
    code = events.wait_for("invitation", note="it is me", room=None)["code"]
    assert bob.run("accept", "ada", "--code", f"{(int(code) + 1) % 10**6:06}", check=False).status == 1
    bob.run("decline", "ada")
    assert invitation.wait() == 3
    assert "declined" in invitation.err and code in invitation.err

    unanswered = ada.run("invite", "bob", "--timeout", "1", check=False)
    assert (unanswered.status, "did not answer" in unanswered.err) == (4, True)
    eventually(lambda: "timed out" in events.job.err, "bob hears of the timeout")

    invitation = ada.spawn("invite", "bob", "--note", "again")
    events.wait_for("invitation", note="again")
    invitation.kill(signal.SIGINT)
    eventually(lambda: "withdrew" in events.job.err, "bob hears of the withdrawal")
    assert ada.run("send", "bob", "hello", check=False).status == 2


def test_inviting_a_contact_gives_the_stored_code(strangers):
    ada, bob = strangers
    code, _ = ada.befriend(bob)
    assert bob.json("invite", "ada")["code"] == code


def test_leaving_tells_the_other_side_and_keeps_the_history(contacts):
    ada, bob = contacts
    events = bob.watch()
    ada.run("send", "bob", "_end_chat_")
    ada.run("send", "bob", "/leave")
    assert bob.state_of(ada) == "connected"
    ada.run("leave", "bob")
    events.wait_for("left", **{"from": "ada"})
    assert bob.run("send", "ada", "wait", check=False).status == 2
    assert texts(bob.history(ada)) == texts(ada.history(bob)) == ["_end_chat_", "/leave"]
    bob.befriend(ada)
    bob.run("send", "ada", "back again")


def test_a_retry_sends_nothing_twice(contacts):
    ada, bob = contacts
    bob.run("stop")
    first = ada.run("send", "bob", "once", "--id", "k", "--timeout", "0.2", "--json", check=False)
    assert (first.status, json.loads(first.out)) == (4, [{"id": "k", "status": "queued"}])
    bob.start()
    for _ in range(2):
        assert ada.json("send", "bob", "once", "--id", "k", "--timeout", "60") == [{"id": "k", "status": "delivered"}]
    assert texts(bob.history(ada)) == ["once"]


def test_bursts_both_ways_reach_a_watcher_in_order_and_can_be_replayed(contacts):
    ada, bob = contacts
    events = bob.watch()
    senders = [
        a.host.spawn(f"seq 20000 | earshot send {b.name} --lines --timeout 60") for a, b in (contacts, (bob, ada))
    ]
    assert [sender.wait(120) for sender in senders] == [0, 0]
    events.wait_for("message", text="20000")
    messages = events.all("message")
    assert texts(messages) == [str(number) for number in range(1, 20001)]
    replay = Watch(bob.spawn("watch", "--json", "--since", str(messages[-3]["seq"])))
    replay.wait_for("message", text="20000")
    assert replay.all("message") == messages[-2:]
    bob.run("stop")
    assert events.job.wait() == 1


def test_input_is_checked_and_output_is_safe(contacts):
    ada, bob = contacts
    letters = "head -c {} /dev/zero | tr '\\0' x | earshot send bob --timeout 60".format
    for command in (letters(2**20 + 1), "printf '\\377' | earshot send bob", "earshot send bob $(printf '\\377')"):
        refused = ada.host.run(command, check=False)
        assert (refused.status, refused.err.count("\n")) == (2, 1), command
    ada.host.run(letters(2**20))
    ada.host.run("printf '\\357\\273\\277one\\r\\n\\033[2J\\302\\233secret\\177' | earshot send bob --lines")
    assert texts(bob.history(ada)) == ["x" * 2**20, "one", "\x1b[2J\x9bsecret\x7f"]
    for form in ([], ["--json"]):
        assert not set(bob.run("history", "ada", "--limit", "1", *form).out) & set("\x1b\x9b\x7f")
    assert "secret" not in bob.host.run("cat ~/.local/share/earshot/earshot.log").out


def test_text_and_names_work_as_other_systems_write_them(strangers):
    ada, bob = strangers
    composed, decomposed = (unicodedata.normalize(form, "Hồng Zoë") for form in ("NFC", "NFD"))
    bob.configure(name=composed, accept="all")
    ada.run("invite", decomposed)
    sending = ada.spawn("send", decomposed.upper())
    sending.write(f"\ufeff{decomposed}\r\n\r\nsecond\r\n")
    sending.close_input()
    assert sending.wait() == 0, sending.err
    assert texts(bob.json("history", "ada", "--search", composed)) == [f"{decomposed}\n\nsecond"]


def test_a_lost_identity_is_not_replaced_while_contacts_know_it(contacts):
    ada, bob = contacts
    ada.run("stop")
    ada.host.run("mv .local/share/earshot/identity.pem saved")
    for command in ("peers", "doctor"):
        refused = ada.run(command, check=False)
        assert (refused.status, "identity.pem is missing" in refused.out + refused.err) == (1, True)
    ada.host.run("test ! -e .local/share/earshot/identity.pem && mv saved .local/share/earshot/identity.pem")
    ada.run("send", "bob", "restored")


def test_damage_deep_in_the_database_is_reported_and_left_as_it_is(contacts):
    ada, bob = contacts
    ada.host.run("seq -f 'line %.0f of many' 5000 | earshot send bob --lines")
    bob.run("stop")
    database = ".local/share/earshot/earshot.db"
    page = int(bob.host.run(f"grep -abo 'line 2500 of' {database} | tail -n 1").out.split(":")[0]) // 4096
    bob.host.run(f"yes | dd of={database} bs=4096 seek={page} count=1 iflag=fullblock conv=notrunc")
    before = bob.host.run(f"cksum {database}").out
    failed = bob.run("history", "ada", check=False)
    assert (failed.status, "it is damaged" in failed.err) == (1, True)
    assert bob.host.run(f"cksum {database}").out == before


def test_a_namesake_gains_nothing(contacts):
    ada, bob = contacts
    ada.configure(accept="all")
    bob.configure(name="robert")
    mallory = Earshot(bob.host, profile="mallory")
    mallory.configure(name="bob")
    events = ada.watch()
    mallory.spawn("invite", "ada")
    stranger = events.wait_for("invitation")["from_id"]
    assert f"bob@{stranger[:8]}" in ada.run("accept", "bob", check=False).err
    ada.run("send", "bob", "for the real one")
    assert texts(bob.history(ada)) == ["for the real one"]


def test_a_full_disk_is_told_to_the_sender_and_loses_nothing(strangers):
    ada, bob = strangers
    bob.run("stop")
    bob.host.run("mkdir /run/small && mount -t tmpfs -o size=2m,mode=1777 tmpfs /run/small", root=True)
    bob.host.env["XDG_DATA_HOME"] = "/run/small"
    ada.await_state(bob, None)
    ada.befriend(bob)
    bob.host.run("cat /dev/zero > /run/small/filler", check=False)
    stuck = ada.run("send", "bob", "one", "--timeout", "3", check=False)
    assert (stuck.status, "disk is full" in stuck.err) == (4, True)
    own = bob.run("send", "ada", "mine", check=False)
    assert (own.status, "disk is full" in own.err) == (1, True)
    bob.host.run("rm /run/small/filler")
    ada.run("send", "bob", "two")
    assert texts(bob.history(ada)) == ["one", "two"]


def test_hiding_by_hand_takes_effect_and_chats_go_on(contacts):
    ada, bob = contacts
    eve = Earshot(ada.host, profile="eve")
    eve.await_state(bob, "nearby")
    bob.host.run("echo 'Visible = no' >> ~/.config/earshot/config")
    eve.await_state(bob, None)
    ada.run("send", "bob", "still here")
    bob.configure(visible="yes")
    eve.await_state(bob, "nearby")


def test_connect_reaches_a_peer_without_discovery_and_remembers_it(namespaces):
    ada, bob = map(Earshot, namespaces("ada", "bob", daemons=()).hosts)
    bob.start()
    assert ada.json("connect", bob.host.address) == {"id": bob.json("status")["id"], "name": "bob"}
    ada.run("stop")
    ada.befriend(bob)
    assert [reply["via"] for reply in ada.json("ping", "bob", "--count", "2")] == ["tcp", "tcp"]


def test_the_chat_line_by_line(strangers):
    ada, bob = strangers
    bobs = bob.spawn("chat")
    bobs.expect("You are bob")
    adas = ada.spawn("chat", "bob")
    adas.write("hello\n//not a command\n")
    bobs.expect(r"ada invites you to chat, with code \d{6}")
    bobs.write("/accept\nhi there\n")
    bobs.expect("<ada> hello")
    bobs.expect("<ada> /not a command")
    adas.expect("<bob> hi there")
    adas.write("/leave\n/quit\n")
    bobs.expect("ada left the chat")
    assert adas.wait() == 0
