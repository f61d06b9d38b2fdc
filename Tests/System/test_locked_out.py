"""A service that is frozen, has lost its socket or shares its identity leaves nobody guessing."""

import json

import pytest

from earshot import Earshot
from lab.host import eventually


def is_running(user, pid):
    return user.host.succeeds(f"test -e /proc/{pid}/exe")


def test_commands_reach_a_service_whose_runtime_folder_was_just_removed(pair):
    ada, _ = pair
    pid = ada.start()
    status = ada.host.run("rm -r $XDG_RUNTIME_DIR/earshot && earshot status --json")
    assert json.loads(status.out)["pid"] == pid
    ada.run("send", "bob", "still here")
    ada.run("stop")
    assert not is_running(ada, pid)


@pytest.mark.parametrize("loss", ["true", "rm -r $XDG_RUNTIME_DIR/earshot ~/.local/share/earshot/lock"])
def test_a_frozen_service_is_named_and_stopped(lab, loss):
    ada = Earshot(lab.hosts[0])
    pid = ada.start()
    ada.host.run(f"kill -STOP {pid} && {loss}")
    status = ada.run("status", check=False)
    assert (status.status, "earshot stop" in status.err) == (1, True)
    assert ada.json("stop") == {"stopped": True}
    assert not is_running(ada, pid)
    assert ada.start() != pid


def test_no_command_with_a_timeout_waits_for_ever_on_a_frozen_service(lab, pair):
    ada, bob = pair
    ada.run("room", "create", "trip")
    lab.set_wifi(bob.host, working=False)
    waiting = ada.spawn("send", "bob", "stored", "--timeout", "2")
    eventually(lambda: ada.json("outbox"), "it is queued")
    ada.host.run(f"kill -STOP {ada.start()}")
    commands = ["send bob hi", "send-file bob /etc/passwd", "card bob --caption hi", "invite cy", "room invite trip cy"]
    jobs = [ada.host.spawn(f"earshot {command} --timeout 1") for command in commands]
    # The limit lies below the 30 s for which a command without a timeout waits.
    assert [(job.wait(20), "does not answer" in job.err) for job in jobs] == [(1, True)] * len(jobs)
    assert (waiting.wait(20), "stays queued" in waiting.err) == (4, True)


def test_two_copies_of_one_data_folder_are_told_and_one_gets_a_new_identity(namespaces):
    ada, bob, copy = map(Earshot, namespaces("ada", "bob", "copy").hosts)
    ada.befriend(bob)
    ada.run("send", "bob", "from before")
    old_id = ada.json("status")["id"]
    for user in (ada, bob):
        user.run("stop")
    unpacking = copy.host.spawn("base64 -d | tar x")
    unpacking.write(ada.host.run("tar c .local | base64").out)
    unpacking.close_input()
    assert unpacking.wait() == 0

    for user in (ada, copy):
        user.start()
    for user in (ada, copy):
        eventually(lambda user=user: user.json("status")["faults"], "the clash is found")
        for command in (["status"], ["links"], ["doctor"], ["peers"]):
            told = user.run(*command, check=False)
            assert "earshot new-identity" in told.out + told.err, command
    assert "earshot new-identity" in copy.run("connect", ada.host.address, check=False).err

    assert copy.run("new-identity", check=False).status == 2
    assert copy.json("new-identity", "--yes")["id"] != old_id
    bob.start()
    copy.befriend(ada)
    assert [message["text"] for message in copy.history(bob)] == ["from before"]
    assert [peer["name"] for peer in copy.json("peers") if peer["contact"]] == ["ada"]
    eventually(lambda: ada.json("status")["faults"] == [], "the clash has gone")
    ada.run("send", "bob", "as ever")


def test_dialling_oneself_is_no_clash(lab):
    ada = Earshot(lab.hosts[0])
    assert "this very peer" in ada.run("connect", ada.host.address, check=False).err
    assert ada.json("status")["faults"] == []
