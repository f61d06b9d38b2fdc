"""Each limit refuses at once, and a crowd of callers costs a contact's chat nothing."""

import contextlib
import os
import resource
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from earshot import Earshot
from lab.host import eventually
from second_client import (
    CONTACTS,
    Control,
    Frame,
    Identity,
    Invitation,
    Outcome,
    Profile,
    Reason,
    Record,
    RoundEnded,
    blob,
    commitment,
    record,
    text,
    varint,
)
from story import NumberedStream
from transfers import MIB, peak_memory

CROWD = 1000
HELLO = blob(bytes([Frame.HELLO]) + varint(1, 1, 0) + text("earshot"))


@pytest.fixture
def lab(namespaces):
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    return namespaces("ada", "bob", "far", daemons=())


@pytest.fixture
def ada(lab):
    ada = Earshot(lab.hosts[0])
    # The usual limit on a desktop.
    ada.host.run("ulimit -n 1024 && earshot links")
    return ada


@pytest.fixture(scope="module")
def identities():
    return [Identity() for _ in range(300)]


def test_what_is_too_large_is_refused_on_its_length_alone(ada, visitors):
    for start in (varint(1025), HELLO + varint((64 << 10) + 1)):
        link = visitors.link(ada)
        link.send_raw(start)
        assert link.read_to_end(timeout=2) == Reason.VIOLATION

    def long_control_message(peer):
        peer.link.send_frame(Frame.DATA, varint(0, peer.outgoing[0].sent, (32 << 10) + 1))

    for misdeed in (
        long_control_message,
        lambda peer: peer.send_control(Control.PROFILE, Profile("x" * 64).encoded()),
        lambda peer: Invitation(peer).invite(bytes(32), note=bytes((16 << 10) + 1)),
    ):
        peer = visitors.peer(ada)
        misdeed(peer)
        assert peer.wait(lambda p=peer: p.ended, timeout=2).reason == Reason.VIOLATION

    chat = visitors.contact(ada)
    chat.peer.link.send_frame(Frame.DATA, varint(chat.channel, chat.peer.outgoing[chat.channel].sent, 2 * MIB + 1))
    chat.peer.wait(lambda: chat.peer.ended or chat.peer.got(Control.LEAVE), timeout=2)


def test_strangers_together_get_64_unfinished_invitations(ada, visitors, identities):
    def show_code(identity):
        invitation = Invitation(visitors.peer(ada, identity=identity))
        invitation.invite(commitment(bytes(32)))
        invitation.expect(Control.CHALLENGE)
        invitation.reveal(bytes(32))

    for identity in identities[:64]:
        show_code(identity)
    with pytest.raises(RoundEnded) as ending:
        for identity in identities[64:68]:
            show_code(identity)
    assert ending.value.outcome == Outcome.BUSY


def offer(chat, number, size=1, entries=1):
    header = text(f"{number:08x}") + text("file") + varint(size, entries, entries > 1, 0)
    chat.peer.send_control(Control.OPEN_STREAM, varint(CONTACTS, chat.channel + 2 * number, 1, 0) + blob(header))


def test_a_huge_offer_is_asked_about_with_its_entries_or_refused(ada, visitors):
    ada.configure(accept_files="contacts")
    chat = visitors.contact(ada)
    offer(chat, 1, entries=1_000_001)
    assert b"more than 1000000 files" in chat.peer.wait(lambda: chat.peer.got(Control.RESET_STREAM), timeout=2)[0]
    offer(chat, 2, size=65 << 30, entries=7000)
    (asked,) = eventually(lambda: ada.json("files"), "Ada is asked")
    assert (asked["status"], asked["entries"]) == ("offered", 7000)


def test_a_contact_gets_only_so_many_offers_and_streams(ada, visitors):
    chat = visitors.contact(ada)
    for number in range(1, 131):
        offer(chat, number)
    chat.peer.wait(lambda: len(chat.peer.got(Control.RESET_STREAM)) == 2, timeout=2)
    eventually(lambda: len(ada.json("files")) == 128, "the others are listed")


def test_a_million_tiny_records_take_little_memory(ada, visitors):
    chat = visitors.contact(ada)
    for _ in range(3):
        chat.send(record(Record.REWIND) * MIB)
    chat.send_text("last", "still there")
    chat.peer.wait(lambda: chat.receipts, timeout=30)
    assert peak_memory(ada) < 64e6


def silent(visitors, ada, _):
    visitors.call(ada)


def junk(visitors, ada, _):
    """Half of them begin as a TLS record does, and never finish it."""
    visitors.call(ada).sendall(os.urandom(9000) if os.urandom(1)[0] & 1 else b"\x16\3\1\x3f\xff" + os.urandom(9000))


def unfinished_frame(visitors, ada, identity):
    visitors.link(ada, identity).send_raw(HELLO + varint(64 << 10) + bytes(65_000))


def questions_and_no_reading(visitors, ada, identity):
    peer = visitors.peer(ada, identity=identity)
    peer.pause()
    question = blob(bytes([Control.OPEN_STREAM]) + varint(1, 1 + (identity.id > peer.link.peer_id), 0, 0, 0))
    for turn in range(4):
        offset = peer.outgoing[0].sent + turn * 1200 * len(question)
        peer.link.send_frame(Frame.DATA, varint(0, offset) + question * 1200)


@contextlib.contextmanager
def undisturbed_chat(lab, ada, visitors):
    """Bob writes to Ada while the body runs in another thread."""
    bob, pid = Earshot(lab.hosts[1]), ada.start()
    bob.run("connect", ada.host.address)
    bob.befriend(ada)

    def usage():
        report = ada.host.run(f"ls /proc/{pid}/fd | wc -l; grep RssAnon /proc/{pid}/status").out.split()
        return int(report[0]), int(report[2]) * 1024

    stream = NumberedStream(bob, ada)
    (descriptors, memory), is_over = usage(), False

    def write():
        while not is_over:
            stream.send_one()
            time.sleep(stream.pause)

    with ThreadPoolExecutor(1) as pool:
        writing = pool.submit(write)
        try:
            yield
        finally:
            is_over = True
    writing.result()
    stream.finish()
    assert peak_memory(ada) < 64e6
    visitors.close()
    eventually(lambda: usage()[0] <= descriptors, "the descriptors are back")
    eventually(lambda: usage()[1] <= memory + 4 * MIB, "the memory is back", 45)
    print(f"own memory {memory / 1e6:.1f} MB before, {usage()[1] / 1e6:.1f} MB after")


def test_a_crowd_of_callers_does_not_hold_up_a_contact(lab, ada, visitors, identities):
    with undisturbed_chat(lab, ada, visitors):
        for behaviour in (silent, junk, unfinished_frame, questions_and_no_reading):
            for number in range(CROWD):
                with contextlib.suppress(ConnectionError):
                    behaviour(visitors, ada, identities[number % len(identities)])
            ada.run("ping", "bob", "--count", "1")
            visitors.close()


def test_a_contact_that_never_reads_does_not_hold_up_another(lab, ada, visitors):
    chat = visitors.contact(ada)
    with undisturbed_chat(lab, ada, visitors):
        chat.peer.pause()
        ada.host.run("head -c 100000000 /dev/zero | tr '\\0' x | fold -w 100000 | earshot send far --lines --no-wait")
        for _ in range(100):
            chat.peer.link.send_raw(blob(bytes([Frame.PING])) * 10_000)
        ada.run("block", "far")  # or its window is kept for another 30 s
