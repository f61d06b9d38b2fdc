"""What each release stored and sent, as fixture.py recorded it, still opens."""

import json

import pytest

from earshot import ROOT, Earshot
from fixture import restore, stored_identity, views
from lab.host import eventually
from second_client import Frame, Reader, varint
from second_client.encoding import pop_blob

pytestmark = pytest.mark.parametrize("folder", sorted((ROOT / "Tests/Fixtures").iterdir()), ids=lambda path: path.name)


@pytest.fixture
def lab(namespaces, folder):
    lab = namespaces("ada", "bob", daemons=())
    for host in lab.hosts:
        restore(Earshot(host), folder)
    return lab


def as_far_as(recorded, current):
    """Later releases may add fields."""
    if isinstance(recorded, dict) and isinstance(current, dict):
        return {key: as_far_as(recorded[key], value) for key, value in current.items() if key in recorded}
    if isinstance(recorded, list) and isinstance(current, list) and len(recorded) == len(current):
        return list(map(as_far_as, recorded, current))
    return current


def await_bobs_outbox(ada):
    def newest():
        return [message["text"] for chat in ("bob", "+trip") for message in ada.json("history", chat)[-2:]]

    eventually(lambda: newest() == ["queued", "queued card", "你好", "queued post"], "all that was queued arrives")


def test_the_data_opens_whole_and_the_contacts_carry_on(lab, folder):
    ada, bob = map(Earshot, lab.hosts)
    recorded = json.loads((folder / "ada.json").read_text())
    assert as_far_as(recorded, views(ada)) == recorded
    bob.start()
    await_bobs_outbox(ada)
    ada.run("send", "+trip", "still here")


def test_the_transcript_is_understood(lab, folder, visitors):
    ada, bob = map(Earshot, lab.hosts)
    ada.start()
    transcript = bytearray.fromhex((folder / "bob-to-ada.hex").read_text())
    link = visitors.link(ada, stored_identity(bob))

    def await_frame(wanted):
        while not wanted(*(frame := link.read_frame())):
            pass
        return frame[1]

    adas_number = Reader(await_frame(lambda kind, _: kind == Frame.BIND)).varint()
    credited = {0}
    while frame := pop_blob(transcript):
        kind, fields = frame[0], Reader(frame[1:])
        # What names a random number of the other side's, or counts its bytes, cannot be played as it was.
        if kind == Frame.BIND:
            link.send_frame(kind, varint(fields.varint(), adas_number))
        elif kind not in (Frame.PROGRESS, Frame.ACKNOWLEDGE):
            channel = fields.varint() if kind == Frame.DATA else 0
            while channel not in credited:
                credited.add(Reader(await_frame(lambda kind, _: kind == Frame.CREDIT)).varint())
            link.send_frame(kind, frame[1:])
    await_bobs_outbox(ada)
