"""A file for a room comes from whichever member has it."""

import time

import pytest

from earshot import Earshot
from lab.host import eventually
from meshes import Mesh, await_relay, form_room
from transfers import DOWNLOADS, MIB, checksum, downloads, make_file


def statuses(user):
    return {(file["name"], file["to"]): file["status"] for file in user.json("files")}


def test_it_crosses_the_authors_one_link_once(namespaces):
    lab = namespaces("ada", "bob", "cy", "dan", daemons=())
    ada, bob, cy, dan = Mesh(lab, "ab bc cd", "ac ad").users
    for user in (cy, dan):
        await_relay(ada, user)
        await_relay(user, ada)  # or it would take ada for a neighbour still, and fetch from her
    form_room(ada, bob, cy, dan)
    ada.host.run("mkdir maps")
    source = make_file(ada.host, "maps/north", 8 * MIB)
    ada.run("send-file", "+team", "maps")
    for user in (bob, cy, dan):
        assert checksum(user.host, f"{DOWNLOADS}/maps/north") == checksum(ada.host, source)
        assert [(file["from"], file["status"]) for file in user.json("files")] == [("ada", "done")]
    assert 8 * MIB < sum(link["sent_bytes"] for link in ada.links_to(bob)) < 9 * MIB


def test_it_arrives_while_its_author_is_away_unless_the_copy_was_changed(namespaces):
    ada, bob, cy = users = list(map(Earshot, namespaces("ada", "bob", "cy").hosts))
    for user in users:
        user.start()
    form_room(ada, bob, cy)
    cy.run("stop")
    names = ("edited", "kept", "recalled", "unwanted")
    queued = ada.json("send-file", "+team", *(make_file(ada.host, name, 5000) for name in names), "--no-wait")
    eventually(lambda: len(bob.json("files")) == 4, "Bob is asked")
    for file in bob.json("files"):
        bob.run("files", "accept", file["id"])
    eventually(lambda: list(statuses(ada).values()).count("done") == 4, "Bob has them")
    ada.run("files", "cancel", next(file["id"] for file in queued if (file["name"], file["to"]) == ("recalled", "cy")))
    ada.run("send", "+team", "see the files", "--any")
    ada.run("stop")
    bob.host.run(f"printf secret | dd of={DOWNLOADS}/edited conv=notrunc")

    cy.start()
    eventually(lambda: statuses(cy).get(("recalled", "cy")) == "failed", "Cy is asked, and hears of the recall")
    for file in cy.json("files"):
        if file["name"] != "recalled":
            cy.run("files", "decline" if file["name"] == "unwanted" else "accept", file["id"])
    eventually(lambda: downloads(cy) == ["kept"] and statuses(cy)["kept", "cy"] == "done", "Bob brings it")
    cy.run("send", "+team", "thanks", "--any")
    assert [file["done_bytes"] for file in cy.json("files") if file["name"] == "edited"] == [0]
    cy.run("stop")

    ada.start()
    eventually(
        lambda: [statuses(ada)[name, "cy"] for name in names] == ["queued", "done", "failed", "declined"],
        "Ada learns of it all from Bob",
    )
    cy.start()
    eventually(lambda: statuses(ada)["edited", "cy"] == "done", "Ada brings the rest herself")
    assert checksum(cy.host, f"{DOWNLOADS}/edited") == checksum(ada.host, "edited")


@pytest.mark.thorough
@pytest.mark.parametrize("bob_takes", ["contacts", "ask"], ids=["from a neighbour", "through a relay"])
def test_hundreds_that_were_accepted_while_their_author_was_away_all_come(namespaces, bob_takes):
    ada, bob, cy = Mesh(namespaces("ada", "bob", "cy", daemons=()), "ab bc", "ac").users
    await_relay(ada, cy)
    form_room(ada, bob, cy)
    bob.configure(accept_files=bob_takes)
    cy.run("stop")
    ada.host.run("mkdir many; cd many; for n in $(seq 200); do echo $n > $n; done; earshot send-file +team * --no-wait")
    ada.run("send", "+team", "see the files", "--any")
    eventually(lambda: bob_takes == "ask" or len(downloads(bob)) == 200, "Bob has them", 60)
    ada.run("stop")
    cy.start()
    eventually(lambda: cy.json("history", "+team"), "Cy has the offers")
    if bob_takes == "ask":
        time.sleep(20)  # until the search has moved on from the files that Ada will offer first
        ada.start()
    eventually(lambda: len([name for name in downloads(cy) if name.isdigit()]) == 200, "Cy has them", 120)
