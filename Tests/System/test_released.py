"""Scripts that were written for the last release keep working, and so do peers that still run it."""

import subprocess

import pytest

from earshot import ROOT, Earshot, install
from guests import Guest
from interface import Tour, missing
from lab.host import eventually
from lab.staging import stage
from transfers import DOWNLOADS, MIB, checksum, make_file

RELEASE = (ROOT / "Tests/Released/commit").read_text().strip()


def test_commands_flags_exit_codes_and_json_fields_are_all_kept(namespaces):
    recorded = set((ROOT / "Tests/Released/commands.txt").read_text().splitlines())
    assert missing(recorded, Tour(*map(Earshot, namespaces("ada", "bob", daemons=()).hosts)).run()) == []


def test_a_changed_type_or_exit_code_is_missed_and_a_filled_null_is_not():
    recorded = {"`a` exits 0", "`a` prints $.id: string", "`a` prints $.room"}
    assert missing(recorded, {"`a` exits 1", "`a` prints $.id: number", "`a` prints $.room: string"}) == [
        "`a` exits 0",
        "`a` prints $.id: string",
    ]


@pytest.fixture(scope="module")
def released():
    """The folder with the last release's command, which is built once."""
    folder = ROOT / ".build" / f"release-{RELEASE}"
    if not (folder / ".build/release/earshot").exists():
        folder.mkdir(parents=True, exist_ok=True)
        unpack = f"git -c safe.directory='*' archive {RELEASE} | tar -x -C '{folder}'"
        subprocess.run(["bash", "-o", "pipefail", "-c", unpack], cwd=ROOT, check=True)
        subprocess.run(["make", "build"], cwd=folder, check=True)
    return stage(folder / ".build/release/earshot")


def texts(user, chat):
    return [message["text"] for message in user.json("history", chat)]


@pytest.mark.thorough
@pytest.mark.parametrize("old", [["ada"], ["bob", "cy"]], ids=["the old one invites", "the new one invites"])
def test_the_last_release_chats_shares_a_room_and_passes_files_with_this_one(namespaces, released, old):
    lab = namespaces("ada", "bob", "cy")
    install(released, [host for host in lab.hosts if host.name in old])
    ada, bob, cy = users = list(map(Earshot, lab.hosts))
    for user in users:
        user.configure(accept_files="contacts")
        assert user.host.run("command -v earshot").out.startswith(f"{released}/") == (user.name in old)
    ada.befriend(bob)
    for sender, receiver in ((ada, bob), (bob, ada)):
        sender.run("send", receiver.name, f"from {sender.name}")
        card = sender.json("card", receiver.name, "--caption", "lunch?")["id"]
        receiver.run("card", sender.name, "--replace", card, "--caption", "yes")
        source = make_file(sender.host, f"of-{sender.name}", 5 * MIB)
        sender.run("send-file", receiver.name, source)
        assert checksum(receiver.host, f"{DOWNLOADS}/of-{sender.name}") == checksum(sender.host, source)
    assert texts(ada, "bob") == texts(bob, "ada") == ["from ada", "yes", "from bob", "yes"]

    watches = [bob.watch(), cy.watch()]
    ada.run("room", "create", "trip")
    ada.run("room", "invite", "trip", "bob", "cy")
    for user, events in zip((bob, cy), watches, strict=True):
        events.wait_for("invitation", room="trip")
        user.run("accept", "+trip")
    for user in users:
        eventually(lambda u=user: len(u.json("room", "list")[0]["members"]) == 3, f"{user.name} knows everybody")
        user.run("send", "+trip", user.name, "--timeout", "30")
    assert [texts(user, "+trip") for user in users] == [["ada", "bob", "cy"]] * 3

    new, old_one = (bob, ada) if "ada" in old else (ada, bob)
    Guest(lab, new.json("guest", "open", "+trip")["url"]).join("kim", new).post("from a phone").json()
    eventually(lambda: texts(old_one, "+trip")[-1] == "[guest kim] from a phone", "a guest is marked there too")
    for chat, there in ((old_one.name, new.name), ("+trip", "+trip")):
        typo = new.json("send", chat, "helo")[0]["id"]
        new.run("send", chat, "--reply", typo, "I mean hello")
        for words in (["edit", typo, "hello"], ["react", typo, "👍"], ["delete", typo]):
            new.run(*words)
        assert texts(old_one, there)[-4:] == [
            '[in reply to "helo"] I mean hello',
            '[corrects "helo"] hello',
            '[reacts with 👍 to "helo"]',
            "[has deleted an earlier message]",
        ]

    bob.crash()
    ada.run("send", "bob", "while you were away", "--no-wait")
    ada.run("leave", "+trip")
    bob.start()
    ada.await_delivery(bob)
    for user in (bob, cy):
        eventually(lambda u=user: "ada" not in u.json("room", "list")[0]["members"], f"{user.name} hears that Ada left")
