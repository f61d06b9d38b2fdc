"""Long transfers: across outages, crashes and a change of link, in flat memory, and beside a chat."""

import contextlib

import pytest

from lab.host import eventually
from story import NumberedStream, Story
from transfers import DOWNLOADS, GIB, MIB, await_progress, checksum, downloads, make_file, peak_memory, throttle

MEMORY_LIMIT = 64_000_000


@pytest.fixture
def pair(pair):
    ada, bob = pair
    bob.configure(accept_files="contacts")
    return ada, bob


@contextlib.contextmanager
def limited(host, rate):
    """Slow enough to be interrupted where the test means to."""
    throttle(host, rate)
    yield
    host.run("tc qdisc del dev wlan0 root", root=True)


def bytes_received(host):
    return int(host.run("grep wlan0 /proc/net/dev").out.split()[1])


@pytest.mark.parametrize("outage", ["short", pytest.param("long", marks=pytest.mark.thorough)])
def test_a_gibibyte_resumes_after_an_outage_and_a_crash_of_either_side(lab, pair, outage):
    ada, bob = pair
    source, pids = make_file(ada.host, "large", GIB), [user.start() for user in pair]
    events, before = bob.watch(), bytes_received(bob.host)
    with limited(ada.host, "1500mbit"):
        ada.run("send-file", "bob", source, "--no-wait")
        await_progress(events, 100 * MIB)
        lab.set_wifi(bob.host, working=False)
        ada.await_state(bob, "reconnecting" if outage == "short" else "away")
        lab.set_wifi(bob.host, working=True)
        await_progress(events, 350 * MIB)
        peaks = [peak_memory(user) for user in pair]
        ada.crash(pids[0])
        ada.start()
        await_progress(events, 650 * MIB)
        bob.crash(pids[1])
        assert "large" not in downloads(bob)
    bob.start()
    eventually(lambda: ada.json("files")[0]["status"] == "done", "the transfer ends", 90)

    resent = (bytes_received(bob.host) - before) / GIB - 1
    peaks += [peak_memory(user) for user in pair]
    print(f"on the wire beyond the file: {resent:.1%}; peak memory {max(peaks) / 1e6:.0f} MB")
    assert 0 < resent < 0.05
    assert max(peaks) < MEMORY_LIMIT
    assert downloads(bob) == ["large"]
    assert checksum(bob.host, f"{DOWNLOADS}/large") == checksum(ada.host, source)


def test_ten_sparse_gibibytes_take_neither_memory_nor_space(pair):
    ada, bob = pair
    ada.host.run("cd && truncate -s 10G sparse && echo middle | dd of=sparse bs=1G seek=7 conv=notrunc")
    ada.run("send-file", "bob", "/run/home/sparse")
    size, blocks = map(int, bob.host.run(f"stat -c '%s %b' {DOWNLOADS}/sparse").out.split())
    assert (size, blocks < 1000) == (10 * GIB, True)
    assert bob.host.run(f"tail -c +{7 * GIB + 1} {DOWNLOADS}/sparse | head -n 1").out == "middle\n"
    assert max(peak_memory(user) for user in pair) < MEMORY_LIMIT


@pytest.mark.parametrize("ending", ["sender cancels", "receiver cancels", "sender cancels apart", "source changes"])
def test_a_transfer_that_is_called_off_leaves_nothing(pair, ending):
    ada, bob = pair
    source, events = make_file(ada.host, "large", 60 * MIB), ada.watch()
    with limited(ada.host, "80mbit"):
        sending = ada.spawn("send-file", "bob", source)
        transfer = await_progress(events, MIB)["id"]
        if ending == "sender cancels apart":
            bob.crash()
        if ending == "source changes":
            ada.host.run(f"echo x | dd of={source} conv=notrunc")
        else:
            (bob if ending == "receiver cancels" else ada).run("files", "cancel", transfer)
        assert sending.wait() == 1
    assert ("changed" if ending == "source changes" else "cancelled") in sending.err
    eventually(lambda: bob.json("files")[0]["status"] == "failed" and downloads(bob) == [], "Bob has let go of it")


@pytest.mark.thorough
def test_a_file_moves_from_bluetooth_to_wifi_beside_a_chat(laptops):
    story = Story(laptops)
    ada, bob = story.ada, story.bob
    story.meet()
    bob.configure(accept_files="contacts")
    story.settle_on("tcp")
    source, events, chat = make_file(ada.host, "large", 12 * MIB), bob.watch(), NumberedStream(ada, bob)
    story.set_working("tcp", False)
    sending = ada.spawn("send-file", "bob", source)
    await_progress(events, 1)
    chat.flow_until(50, via="rfcomm")
    chat.finish()
    assert 500_000 < events.all("file")[-1]["done_bytes"] < 12 * MIB

    story.set_working("tcp", True)
    assert sending.wait(120) == 0, sending.err
    assert checksum(bob.host, f"{DOWNLOADS}/large") == checksum(ada.host, source)
