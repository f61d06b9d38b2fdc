"""Two laptops on real BlueZ and Avahi chat over RFCOMM and Wi-Fi, and lose nothing when either dies."""

import pytest

from story import Story


@pytest.fixture
def story(laptops):
    return Story(laptops)


def test_they_meet_over_bluetooth_and_move_to_wifi_when_it_appears(story):
    story.set_working("tcp", False)
    story.meet()
    story.chat(via="rfcomm")
    assert b"earshot/1" in story.lab.air.overheard and b"Hello" not in story.lab.air.overheard

    story.set_working("tcp", True)
    story.settle_on("tcp")
    story.chat(via="tcp")
    story.inspect_links(active="tcp")


@pytest.mark.thorough
def test_wifi_stands_by_while_bluetooth_is_preferred(story):
    story.set_working("tcp", False)
    story.prefer("bluetooth")
    story.meet()
    events = story.ada.watch()

    story.set_working("tcp", True)
    story.settle_on("rfcomm")
    story.chat(via="rfcomm")
    story.inspect_links(active="rfcomm")
    assert ("tcp", "active") not in [(link["kind"], link["state"]) for link in events.all("link")]


@pytest.mark.parametrize("kind", [pytest.param("rfcomm", marks=pytest.mark.thorough), "tcp"])
def test_a_stream_survives_the_silent_death_of_the_active_link(story, kind):
    story.meet()
    story.survive_loss_of(kind)


@pytest.mark.thorough
def test_the_outbox_survives_a_crash_and_drains_over_bluetooth(story):
    ada, bob = story.ada, story.bob
    story.set_working("tcp", False)
    story.meet()
    story.set_working("rfcomm", False)
    texts = ["one", "two", "three"]
    for text in texts:
        ada.run("send", "bob", text, "--no-wait")
    ada.crash()
    ada.start()
    assert [message["status"] for message in ada.history(bob)] == ["queued"] * 3

    story.set_working("rfcomm", True)
    ada.await_delivery(bob, timeout=120)
    assert [message["text"] for message in bob.history(ada)] == texts
