"""Messages survive `kill -9` of either service."""

import os
import random
import time

import pytest

from earshot import Earshot
from lab.host import eventually

ROUNDS = 20
BATCH = 200


@pytest.fixture
def contacts(lab):
    ada, bob = map(Earshot, lab.hosts)
    for user in (ada, bob):
        user.configure(transports="tcp,rfcomm")
    ada.befriend(bob)
    return ada, bob


def texts(history):
    return [message["text"] for message in history]


def await_delivery(sender, receiver):
    eventually(lambda: {m["status"] for m in sender.history(receiver)} == {"delivered"}, "the outbox drains", 60)


def test_nothing_is_lost_or_doubled_by_crashes_at_random_moments(contacts):
    ada, bob = contacts
    seed = int(os.environ.get("EARSHOT_SEED", random.randrange(1 << 32)))
    print(f"EARSHOT_SEED={seed}")
    chance = random.Random(seed)
    promised = []
    for turn in range(ROUNDS):
        pids = {user: user.start() for user in contacts}
        if chance.random() < 0.7:  # otherwise the crash may fall in the handshake
            ada.await_state(bob, "connected")
        batch = [f"{turn:02} {number:03}" for number in range(BATCH)]
        sender = ada.spawn("send", "bob", "--lines", "--no-wait")
        sender.write("".join(f"{text}\n" for text in batch))
        sender.close_input()
        time.sleep(0.002 * 100 ** chance.random())  # 2 to 200 ms, so that it spans the work on any machine
        for victim in chance.choice([[ada], [bob], [ada, bob], [bob, ada]]):
            victim.crash(pids[victim])
        if sender.wait() == 0:
            promised += batch
        receipted = {m["text"] for m in ada.history(bob) if m["status"] == "delivered"}
        assert receipted <= set(texts(bob.history(ada))), "called delivered, but not stored"

    for user in contacts:
        user.start()
    ada.run("send", "bob", "last", "--no-wait")
    await_delivery(ada, bob)
    received = texts(bob.history(ada))
    assert received == texts(ada.history(bob))
    assert received == sorted(set(received)), "doubled or out of order"
    assert set(promised) <= set(received)
