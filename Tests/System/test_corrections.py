"""Replies, edits, deletions, reactions, true times and searching, from the command line."""

from datetime import datetime, timedelta

from earshot import Earshot
from lab.host import eventually
from lab.preload import move_clock
from meshes import form_room


def files_with(user, text):
    return user.host.run(f"grep -rla '{text}' .local/share/earshot", check=False).out.split()


def test_a_message_is_answered_changed_and_erased(pair):
    ada, bob = pair
    events = bob.watch()
    first = ada.json("send", "bob", "the códe is swordfish")[0]["id"]
    assert f"(id {first})" in bob.run("history", "ada", "--ids").out
    bob.run("send", "ada", "--reply", first, "which door?")
    bob.run("react", first, "🤔")
    bob.run("react", first, "👍")
    assert ada.json("edit", first, "the códe is marlin")[0]["status"] == "delivered"
    ada.run("react", first, "🐟")
    for user, other in ((ada, bob), (bob, ada)):
        message, reply = user.history(other)
        assert (message["text"], message["edited"], message["deleted"]) == ("the códe is marlin", True, False)
        assert {each["from"]: each["emoji"] for each in message["reactions"]} == {"ada": "🐟", "bob": "👍"}
        assert (reply["reply_to"], reply["edited"], reply["reactions"]) == (first, False, [])
    assert "↳ ada: the códe is marlin" in bob.run("history", "ada").out
    assert [entry["text"] for entry in bob.json("inbox")] == ["the códe is marlin"]

    for words, hint in (
        (["edit", first, "mine now"], "only its author"),
        (["delete", "nothing"], "--ids"),
        (["react", first, "yes"], "one emoji"),
        (["send", "ada", "--reply", "nothing", "hi"], "--ids"),
    ):
        refused = bob.run(*words, check=False)
        assert (refused.status, hint in refused.err) == (2, True), refused.err

    assert files_with(bob, "swordfish") and files_with(bob, "code is marlin")
    for _ in range(2):
        ada.run("delete", first)
    for user, other in ((ada, bob), (bob, ada)):
        assert files_with(user, "swordfish\\|marlin") == []
        assert [(entry["text"], entry["deleted"]) for entry in user.history(other)] == [
            ("", True),
            ("which door?", False),
        ]
    assert bob.json("inbox") == []
    events.wait_for("deleted", id=first)
    assert [event["text"] for event in events.all("edited")] == ["the códe is marlin"]
    assert [(event["id"], event["emoji"]) for event in events.all("reaction")] == [(first, "🐟")]
    replay = bob.spawn("watch", "--json", "--since", "0")
    replay.expect('"deleted"')
    assert "códe" not in replay.out


def test_corrections_wait_offline_and_a_deleted_message_never_leaves(pair):
    ada, bob = pair
    form_room(ada, bob)
    for chat in ("bob", "+team"):
        ada.run("send", chat, "--id", "k", "helo")
    bob.run("stop")
    assert "--in: bob, +team" in ada.run("edit", "k", "hello", check=False).err
    assert ada.run("edit", "k", "hello", "--in", "+team", "--timeout", "0.3", check=False).status == 4
    ada.run("send", "+team", "--id", "wrong", "swordfish", "--no-wait")
    ada.run("delete", "wrong", "--no-wait")
    assert [entry["kind"] for entry in ada.json("outbox")] == ["edit", "deletion"]
    ada.crash()
    ada.start()
    bob.start()
    eventually(lambda: ada.json("outbox") == [], "both arrive")
    assert [entry["text"] for chat in ("ada", "+team") for entry in bob.json("history", chat)] == ["helo", "hello"]
    assert files_with(ada, "swordfish") == files_with(bob, "swordfish") == []
    assert "did you mean the room +team" in ada.run("send", "team", "hi", check=False).err
    assert "did you mean +team" in ada.run("history", "team", check=False).err


def test_a_message_that_waited_is_dated_by_its_age_and_found_by_its_day(lab):
    ada, bob = map(Earshot, lab.hosts)
    move_clock(ada.host, -400)
    ada.befriend(bob)
    bob.run("stop")
    ada.run("send", "bob", "Café at noon", "--no-wait")
    move_clock(ada.host, -397)
    events = bob.watch()
    ada.run("send", "bob", "cafe was shut", "--timeout", "60")
    old, new = bob.history(ada)
    written, arrived = (datetime.fromisoformat(old[field]) for field in ("written", "time"))
    assert abs(arrived - written - timedelta(days=3)) < timedelta(minutes=2)
    assert abs(arrived - datetime.fromisoformat(new["written"])) < timedelta(minutes=2)
    assert ["(late" in line for line in bob.run("history", "ada").out.splitlines()] == [True, False]
    assert events.wait_for("message", text="cafe was shut")["written"] == new["written"]

    day = f"{written.astimezone():%Y-%m-%d}"
    assert bob.json("history", "ada", "--since", day, "--until", day) == [old]
    assert bob.json("history", "ada", "--since", new["written"]) == [new]
    assert bob.run("history", "ada", "--since", "last week", check=False).status == 2
    form_room(ada, bob)
    ada.run("send", "+team", "any CAFÉ?")
    ada.host.run("echo > cafes.txt; earshot send-file +team cafes.txt --no-wait")
    eventually(lambda: bob.json("files"), "the offer comes")
    bob.run("stop")
    assert [(hit["chat"], hit["kind"]) for hit in bob.json("search", "cafe")] == [
        ("ada", "message"),
        ("ada", "message"),
        ("+team", "message"),
        ("+team", "file"),
    ]


def test_files_joins_and_leaves_are_in_the_history_and_offers_need_no_id(pair):
    ada, bob = pair
    form_room(ada, bob)

    def offer(chat, *names):
        count = len(bob.json("files")) + len(names)
        ada.host.run(f"touch {' '.join(names)}; earshot send-file {chat} {' '.join(names)} --no-wait")
        eventually(lambda: len(bob.json("files")) == count, "the offers come")

    assert bob.run("files", "accept", check=False).status == 2
    offer("bob", "a")
    assert [file["name"] for file in bob.json("files", "accept")] == ["a"]
    offer("bob", "b", "c")
    assert "--all" in bob.run("files", "accept", check=False).err
    assert sorted(file["name"] for file in bob.json("files", "accept", "--all")) == ["b", "c"]
    ada.run("send", "+team", "before")
    assert bob.json("room", "accept-files", "team", "on")[0]["accepts_files"]
    ada.host.run("echo north > map; earshot send-file +team map")
    ada.run("send", "+team", "after")
    bob.run("leave", "+team")
    eventually(lambda: len(ada.json("history", "+team", "--all")) == 5, "Ada hears of it")
    kinds = [entry["kind"] for entry in ada.json("history", "+team", "--all")]
    assert kinds == ["joined", "message", "file", "message", "left"]
    assert [entry["kind"] for entry in ada.json("history", "+team", "--all", "--limit", "3")] == kinds[-3:]
    assert [entry["text"] for entry in ada.json("history", "+team")] == ["before", "after"]
    assert "ada: [file] map (6 B), saved as /run/home/Downloads/Earshot/map" in bob.run("history", "+team").out


def test_a_flag_lets_a_feed_go_on_past_a_byte_that_is_not_utf8(pair):
    ada, bob = pair
    feed = r"printf 'one\ntw\377\nthree\n' | earshot send bob --lines"
    assert "--replace-invalid" in ada.host.run(feed, check=False).err
    ada.host.run(f"{feed} --replace-invalid")
    assert [entry["text"] for entry in bob.history(ada)] == ["one", "one", "tw\ufffd", "three"]
