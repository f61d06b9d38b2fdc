"""Records what this release stores and sends, for every later one to open. Usage: fixture.py FOLDER

Run it once for each new format, and never change a folder that a release has left.
"""

import base64
import contextlib
import json
import sys
from pathlib import Path
from typing import Any

from earshot import Earshot, install, stage_binaries
from lab.host import eventually
from lab.namespaces import Namespaces
from second_client import Chat, Identity, Record
from visitors import Visitors

KEPT = ".config/earshot/config .local/share/earshot/identity.pem .local/share/earshot/earshot.db"
VIEWS = ("history bob", "history +trip", "room list", "files", "inbox", "block", "config")


def restore(user: Earshot, folder: Path) -> None:
    job = user.host.spawn("base64 -d | tar xz")
    job.write(base64.encodebytes((folder / f"{user.name}.tar.gz").read_bytes()).decode())
    job.close_input()
    assert job.wait() == 0, job.err


def stored_identity(user: Earshot) -> Identity:
    return Identity(bytes.fromhex(user.host.run("cat .local/share/earshot/identity.pem").out.split()[3]))


def views(user: Earshot) -> dict[str, Any]:
    return {view: user.json(*view.split()) for view in VIEWS}


def live_a_little(ada: Earshot, bob: Earshot) -> None:
    """Leaves something in every table, and a message, a post and a card in Bob's outbox."""
    ada.configure(accept="all", accept_files="contacts")
    blocked = Earshot(bob.host, profile="blocked")
    for user in (ada, bob, blocked):
        user.start()
    for user in (bob, blocked):
        user.run("connect", ada.host.address)
        user.run("invite", "ada")
    ada.run("block", "blocked")
    bob.run("room", "create", "trip")
    bob.run("room", "invite", "trip", "ada")
    eventually(lambda: len(bob.json("room", "list")[0]["members"]) == 2, "Ada joins")
    ada.run("send", "bob", "Xin chào 👋")
    bob.run("send", "+trip", "你好")
    bob.run("card", "ada", "--caption", "Lunch?", "--state", "votes=1")
    bob.host.run("echo north > map.txt && earshot send-file ada map.txt")
    ada.run("send", "bob", "to be deleted", "--id", "gone")
    ada.run("delete", "gone")
    ada.run("send", "bob", "at noon", "--id", "when")
    ada.run("edit", "when", "at one")
    bob.run("send", "ada", "fine", "--reply", "when")
    bob.run("react", "when", "👍")
    ada.run("mute", "+trip")
    ada.run("stop")
    bob.run("send", "ada", "queued", "--no-wait")
    bob.run("card", "ada", "--caption", "queued card", "--state", "votes=2", "--no-wait")
    bob.run("send", "+trip", "queued post", "--no-wait")
    for user in (bob, blocked):
        user.run("stop")


def main(folder: Path) -> None:
    folder.mkdir()
    with Namespaces("ada", "bob", daemons=()) as lab, contextlib.closing(Visitors(lab, lab.hosts[0])) as visitors:
        install(stage_binaries(), lab.hosts)
        ada, bob = map(Earshot, lab.hosts)
        live_a_little(ada, bob)
        for user in (ada, bob):
            (folder / f"{user.name}.tar.gz").write_bytes(base64.b64decode(user.host.run(f"tar cz {KEPT} | base64").out))
        (folder / "ada.json").write_text(json.dumps(views(ada), indent=1, ensure_ascii=False) + "\n")
        ada.run("stop")
        bob.start()
        chat = Chat(visitors.peer(bob, "ada", stored_identity(ada)))
        chat.peer.wait(lambda: [kind for kind, _ in chat.records].count(Record.ITEM) == 2)
        (folder / "bob-to-ada.hex").write_text(chat.peer.link.received.hex("\n", -40) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
