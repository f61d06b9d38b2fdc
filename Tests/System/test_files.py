"""`send-file` and `files`, as a person and a script use them."""

import json

import pytest

from earshot import Earshot
from lab.host import eventually
from transfers import DOWNLOADS, MIB, await_progress, checksum, downloads, make_file, throttle

TREE = "find . -printf '%y %p %l %s\\n' | grep -av ^d | sort | cksum; find . -type d | wc -l"


def test_the_receiver_accepts_declines_or_lets_an_offer_expire(pair):
    ada, bob = pair
    source, events = make_file(ada.host, "photo.jpg", MIB + 5), bob.watch()

    def offer(*options):
        known = {event["id"] for event in events.all("file")}
        sending = ada.spawn("send-file", "bob", source, "--json", *options)
        fresh = eventually(lambda: [e for e in events.all("file") if e["id"] not in known], "an offer")[0]
        return sending, fresh

    sending, offered = offer()
    assert (offered["status"], offered["from"], offered["name"], offered["size"]) == (
        "offered",
        "ada",
        "photo.jpg",
        MIB + 5,
    )
    assert downloads(bob) == []
    bob.run("files", "accept", offered["id"][:6])
    assert sending.wait() == 0, sending.err
    assert json.loads(sending.out)[0]["status"] == "done"
    assert events.wait_for("file", status="done")["path"] == f"{DOWNLOADS}/photo.jpg"
    assert checksum(bob.host, f"{DOWNLOADS}/photo.jpg") == checksum(ada.host, source)

    sending, offered = offer()
    bob.run("files", "decline", offered["id"])
    assert (sending.wait(), sending.err) == (3, "earshot: bob declined photo.jpg\n")

    sending, offered = offer("--timeout", "0.5")
    assert sending.wait() == 4
    assert "bob has yet to accept" in sending.err
    ada.run("files", "cancel", offered["id"])
    events.wait_for("file", id=offered["id"], status="failed")

    bob.configure(offer_expiry="1")
    sending, offered = offer()
    assert sending.wait() == 1
    assert "expired" in sending.err
    assert bob.run("files", "accept", offered["id"], check=False).status == 1
    for user in pair:
        assert [file["status"] for file in user.json("files")] == ["done", "declined", "failed", "failed"]
    assert downloads(bob) == ["photo.jpg"]


def test_odd_names_and_ten_thousand_small_files_arrive_as_they_are(pair):
    ada, bob = pair
    bob.configure(accept_files="contacts")
    ada.host.run(
        r"""mkdir -p ~/tree/many ~/tree/empty && cd ~/tree && seq 10000 | split -l 1 -a 5 - many/
        ln -s many/aaaaa link
        touch "$(printf 'new\nline')" "$(printf '\033[2J\377')" ./-rf && echo x > ~/"$(printf 'caf\351')" """
    )
    ada.host.run(r"""cd ~/tree && earshot send-file bob . ../"$(printf 'caf\351')" """)
    assert bob.host.run(f"cd {DOWNLOADS}/tree; {TREE}").out == ada.host.run(f"cd ~/tree; {TREE}").out
    assert bob.host.run(rf"""cd {DOWNLOADS}; cat tree/many/* "$(printf 'caf\351')" | tail -n 2""").out == "10000\nx\n"

    ada.host.run(r"""cd ~/tree && earshot send-file bob "$(printf '\033[2J\377')" """)
    assert "\x1b" not in bob.run("files").out


def test_what_cannot_be_sent_is_refused_before_anything_is_queued(pair):
    ada, _ = pair
    ada.host.run("cd && touch fine secret && chmod 0 secret && mkfifo fifo && mkdir linked && ln -s /etc linked/out")
    cases = {"missing": "No such file", "secret": "Permission denied", "fifo": "nothing writes", "linked": "linked/out"}
    for name, cause in cases.items():
        refusal = ada.host.run(f"cd && earshot send-file bob fine {name}", check=False)
        assert refusal.status in (1, 2)
        assert cause in refusal.err
    assert ada.run("send-file", "nobody", "/run/home/fine", check=False).status == 2
    assert ada.run("files", "accept", "abc", check=False).status == 2
    assert ada.json("files") == []


def test_the_sender_is_told_why_the_receiver_cannot_store(pair):
    ada, bob = pair
    source = make_file(ada.host, "big", 4 * MIB)
    bob.host.run("mkdir /run/small && mount -t tmpfs -o size=1m,mode=777 small /run/small", root=True)
    for folder, cause in {"/run/small": "the disk is full", "/run/forbidden": "cannot be written"}.items():
        bob.configure(accept_files="contacts", downloads=folder)
        failure = ada.run("send-file", "bob", source, check=False)
        assert failure.status == 1
        assert cause in failure.err
        assert folder not in failure.err
    assert bob.host.run("ls -A /run/small").out == ""


def test_a_download_leaves_a_fiftieth_of_the_disk_free(pair):
    ada, bob = pair
    bob.host.run("mkdir /run/small && mount -t tmpfs -o size=50m,mode=777 small /run/small", root=True)
    bob.configure(accept_files="contacts", downloads="/run/small")
    failure = ada.run("send-file", "bob", make_file(ada.host, "tight", 49 * MIB + MIB // 2), check=False)
    assert "the disk is full" in failure.err
    ada.run("send-file", "bob", make_file(ada.host, "fits", 48 * MIB))


def test_each_file_that_did_not_arrive_is_named(pair):
    ada, bob = pair
    bob.configure(accept_files="contacts", downloads="/run/forbidden")
    failure = ada.host.run("cd && seq 120 | split -l 1 - part && earshot send-file bob part*", check=False)
    assert (failure.status, failure.err.count("did not reach bob")) == (1, 120)


@pytest.mark.thorough
def test_ten_thousand_separate_files_leave_the_receiver_running(pair):
    ada, bob = pair
    bob.configure(accept_files="contacts")
    pid = bob.start()
    ada.host.run("mkdir ~/many && cd ~/many && seq 10000 | split -l 1 && earshot send-file bob *", timeout=600)
    assert (len(downloads(bob)), bob.start()) == (10_000, pid)


def test_files_for_an_absent_peer_wait_and_a_changed_one_fails(pair):
    ada, bob = pair
    bob.configure(accept_files="contacts")
    bob.run("stop")
    kept, changed = (make_file(ada.host, name, 1000) for name in ("kept", "changed"))
    assert ada.run("send-file", "bob", kept, changed, "--timeout", "0.2", check=False).status == 4
    ada.crash()
    ada.host.run(f"echo more >> {changed}")
    ada.start()
    bob.start()
    eventually(lambda: [file["status"] for file in ada.json("files")] == ["done", "failed"], "both are settled")
    assert "changed since" in ada.json("files")[1]["reason"]
    assert downloads(bob) == ["kept"]


def test_a_pipe_carries_both_directions_and_says_when_it_cannot(pair):
    ada, bob = pair
    assert ada.run("pipe", "bob", check=False).status == 3

    source = make_file(ada.host, "stream", 30 * MIB)
    listener = bob.host.spawn("mkfifo ~/back && earshot pipe --listen ada < ~/back | cksum > ~/back")
    assert ada.host.run(f"earshot pipe bob < {source}").out == checksum(ada.host, source)
    assert listener.wait() == 0

    listener, caller = bob.host.spawn("exec earshot pipe --listen"), ada.host.spawn("exec earshot pipe bob")
    caller.write("hello\n")
    listener.expect("hello")
    caller.kill()
    assert listener.wait() == 1
    assert "cut short" in listener.err


def test_unanswered_offers_hold_no_later_file_back(pair):
    ada, bob = pair
    ada.host.run("mkdir ~/many && cd ~/many && seq 300 | split -l 1 && earshot send-file bob * --no-wait")
    ada.host.run("mkdir ~/wanted && touch ~/wanted/a ~/wanted/b")
    sending = ada.spawn("send-file", "bob", "/run/home/wanted")
    offers = eventually(lambda: len(files := bob.json("files")) == 301 and files, "all are offered")
    (wanted,) = (offer for offer in offers if offer["name"] == "wanted")
    assert wanted["entries"] == 3
    assert "wanted (0 B in 2 entries)" in bob.run("inbox").out
    bob.run("files", "accept", wanted["id"])
    assert sending.wait() == 0

    declined, cancelled, waiting = ids = [offer["id"] for offer in offers if offer != wanted][-3:]
    bob.run("files", "decline", declined)
    ada.run("files", "cancel", cancelled)

    def statuses(user):
        return {file["id"]: file["status"] for file in user.json("files") if file["id"] in ids}

    expected = {declined: "declined", cancelled: "failed", waiting: "offered"}
    eventually(lambda: statuses(ada) == statuses(bob) == expected, "both sides know")


def test_a_hidden_folder_goes_even_if_its_disk_was_away_when_the_transfer_ended(pair):
    ada, bob = pair
    bob.configure(accept_files="contacts")
    throttle(ada.host, "16mbit")
    events = bob.watch()
    ada.run("send-file", "bob", make_file(ada.host, "big", 8 * MIB), "--no-wait")
    await_progress(events, 100_000)
    for user in (bob, ada):
        user.crash()
    bob.host.run(f"mv {DOWNLOADS} ~/unplugged")
    bob.run("forget", "ada")
    bob.run("stop")
    bob.host.run(f"mv ~/unplugged {DOWNLOADS} && mkdir {DOWNLOADS}/.earshot-anothers.part")
    assert len(downloads(bob)) == 2
    bob.start()
    eventually(lambda: downloads(bob) == [".earshot-anothers.part"], "ours has gone")


@pytest.mark.parametrize(("umask", "modes"), [("022", "755 644 755"), ("077", "700 600 700")])
def test_downloads_follow_the_umask_and_keep_their_times(lab, umask, modes):
    ada, bob = map(Earshot, lab.hosts)
    bob.host.run(f"umask {umask} && earshot config accept-files contacts && earshot links")
    ada.befriend(bob)
    ada.host.run("""
        mkdir -p ~/tree/sub && cd ~/tree && echo x > sub/plain && echo x > run && chmod +x run && ln -s run link
        touch -d '1960-05-06 07:08:09.25' run && touch -h -d '2001-02-03 04:05:06.5' link sub/plain sub .
        earshot send-file bob . run && earshot card bob --caption x --image run""")
    assert bob.host.run(f"cd {DOWNLOADS}/tree && stat -c %a . sub/plain run").out.split() == modes.split()
    times = "find tree -printf '%p %T@\\n' | sort"
    assert bob.host.run(f"cd {DOWNLOADS} && {times}").out == ada.host.run(f"cd && {times}").out
    assert bob.host.run(f"date -r {DOWNLOADS}/run +%Y").out == "1960\n"
    bob.run("card", "show", bob.history(ada)[-1]["card"])
    own = "~/.local/share/earshot ~/.config/earshot $XDG_RUNTIME_DIR/earshot"
    assert bob.host.run(f"find {own} -perm /077").out == ""


@pytest.mark.thorough
def test_a_stick_with_fat_takes_a_folder_under_other_names_and_names_a_link(laptops):
    ada, bob = map(Earshot, laptops.hosts)
    bob.host.run(
        """set -e; modprobe -a loop vfat nls_cp437 nls_ascii nls_utf8
        mkdir -p /run/stick; truncate -s 40M /run/stick.img
        busybox mkdosfs /run/stick.img; mount -o loop,uid=nobody,utf8 /run/stick.img /run/stick""",
        root=True,
    )
    try:
        bob.configure(accept_files="contacts", downloads="/run/stick")
        ada.befriend(bob)
        ada.host.run("""mkdir -p ~/'a:b/why?' && cd ~/a:b && echo 1 > Read && echo 2 > read && echo 3 > 'why?/10:30.txt'
            earshot send-file bob .""")
        found = bob.host.run("cd /run/stick && grep -r . | LC_ALL=C sort").out.splitlines()
        assert found == ["a_b/Read:1", "a_b/read (1):2", "a_b/why_/10_30.txt:3"]
        assert "read is called read (1), and 2 more changed" in bob.run("files").out
        refusal = ada.host.run("cd ~/a:b && ln -s ../Read 'why?/link' && earshot send-file bob .", check=False)
        assert (refusal.status, "why?/link is a symbolic link" in refusal.err) == (1, True), refusal.err
    finally:
        bob.host.run("umount -l /run/stick; rm /run/stick.img", root=True)
