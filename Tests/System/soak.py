"""A room of real services that all write while they are killed, cut off, frozen and moved in time.

Usage: soak.py [MESSAGES [SEED]]
"""

import collections
import json
import random
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from earshot import Earshot, install, stage_binaries
from lab.host import eventually
from lab.namespaces import Namespaces
from lab.preload import move_clock

NAMES = ("ada", "bob", "cy", "di", "ed")
BATCH = 100


class Soak:
    def __init__(self, lab: Namespaces, messages: int, seed: int, longest_fault: float = 12) -> None:
        self.counts: collections.Counter[str] = collections.Counter()
        self._lab = lab
        self._users = [Earshot(host) for host in lab.hosts]
        self._batches = messages // len(self._users) // BATCH
        self._random = random.Random(seed)
        self._longest_fault = longest_fault

    def run(self) -> None:
        """Fails an assertion if a message is lost, doubled, out of order or falsely called delivered."""
        self._gather()
        with ThreadPoolExecutor(2 * len(self._users)) as pool:
            writers = [pool.submit(self._write, user) for user in self._users]
            faults = {user: pool.submit(lambda: None) for user in self._users}
            while not all(writer.done() for writer in writers):
                victim = self._random.choice(self._users)
                if faults[victim].done():
                    faults[victim].result()
                    faults[victim] = pool.submit(self._strike, victim, random.Random(self._random.random()))
                time.sleep(self._random.uniform(0, 2))
            for task in [*writers, *faults.values()]:
                task.result()
        for user in self._users:
            user.start()
        eventually(lambda: not any(user.json("outbox") for user in self._users), "every outbox is empty", 300)
        for user in self._users:
            self._check_history(user)

    def _gather(self) -> None:
        for user in self._users:
            move_clock(user.host, days=0)
            user.configure(accept="all")
            user.start()
        first, *others = self._users
        first.run("room", "create", "soak")
        first.run("room", "invite", "soak", *(user.name for user in others))

        def knows_all(user: Earshot) -> bool:
            return [len(room["members"]) for room in user.json("room", "list")] == [len(self._users)]

        eventually(lambda: all(map(knows_all, self._users)), "all have joined", 60)

    def _lines(self, user: Earshot, batch: int) -> list[str]:
        return [f"{user.name} {number}." for number in range(batch * BATCH, (batch + 1) * BATCH)]

    def _write(self, user: Earshot) -> None:
        """As a careful script would: the same ID again until the batch is known to be queued."""
        for batch in range(self._batches):
            lines = self._lines(user, batch)
            for _ in range(100):
                job = user.spawn("send", "+soak", "--lines", "--id", f"b{batch}", "--timeout", "1", "--json")
                job.write("".join(f"{line}\n" for line in lines))
                job.close_input()
                if job.wait(120) in (0, 4):
                    break
                assert job.status == 1, job.err
                self.counts["retried sends"] += 1
            assert job.status in (0, 4), job.err
            delivered = sum(each["status"] == "delivered" for each in json.loads(job.out))
            if delivered:
                self._check_claim(lines[delivered - 1])

    def _check_claim(self, text: str) -> None:
        for user in self._users:
            assert user.json("history", "+soak", "--search", text, "--limit", "1"), f"{user.name} lacks {text!r}"
        self.counts["claims of delivery checked at once"] += 1

    def _strike(self, user: Earshot, dice: random.Random) -> None:
        fault = dice.choice(["kills", "kills", "kills", "outages", "freezes", "clock jumps"])
        length = self._longest_fault * dice.random() ** 2
        pid = user.start()
        if fault == "kills":
            user.crash(pid)
        elif fault == "outages":
            self._lab.set_wifi(user.host, working=False)
            time.sleep(length)
            self._lab.set_wifi(user.host, working=True)
        elif fault == "freezes":
            user.host.run(f"kill -STOP {pid}; sleep {length:.2f}; kill -CONT {pid}")
        else:
            move_clock(user.host, days=dice.randint(-400, 400))
        self.counts[fault] += 1

    def _check_history(self, user: Earshot) -> None:
        history = user.json("history", "+soak")
        assert len(history) == len(self._users) * self._batches * BATCH, f"{user.name} has {len(history)} messages"
        for author in self._users:
            own = [message for message in history if message["from"] == author.name]
            written = [line for batch in range(self._batches) for line in self._lines(author, batch)]
            assert [message["text"] for message in own] == written, f"{user.name}'s copy of {author.name}'s"
            assert {message["status"] for message in own} == {"delivered" if author is user else "received"}
        times = [message["time"] for message in history]
        self.counts["steps back in stored times"] += sum(
            a[:10] > b[:10] for a, b in zip(times, times[1:], strict=False)
        )


def main(messages: int = 100_000, seed: int | None = None) -> None:
    seed = random.randrange(1 << 32) if seed is None else seed
    print(f"{messages:,} messages among {len(NAMES)} members, with seed {seed}", flush=True)
    start = time.monotonic()
    with Namespaces(*NAMES) as lab:
        install(stage_binaries(), lab.hosts)
        soak = Soak(lab, messages, seed)
        soak.run()
    print(f"None lost, doubled or falsely delivered, in {time.monotonic() - start:.0f} s")
    print(", ".join(f"{count} {what}" for what, count in sorted(soak.counts.items())))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
