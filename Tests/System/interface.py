"""What scripts rely on: commands, flags, exit codes and JSON fields. Run it to record those of a new release."""

import json
import re
import shlex
import sys
from collections.abc import Iterator
from typing import Any

from earshot import Earshot, Watch, install, stage_binaries
from lab.host import eventually
from lab.namespaces import Namespaces


def fields(value: Any, path: str = "") -> Iterator[str]:
    """Every path in a document, with the type of its value. A null fits any type, so it gives only the path."""
    yield path
    if value is not None:
        kinds = {bool: "boolean", int: "number", float: "number", str: "string", list: "array", dict: "object"}
        yield f"{path}: {kinds[type(value)]}"
    for key, inner in value.items() if isinstance(value, dict) else []:
        yield from fields(inner, f"{path}.{key}")
    for inner in value if isinstance(value, list) else []:
        yield from fields(inner, f"{path}[]")


class Tour:
    """Takes two users through every command, and notes each fact as a line."""

    def __init__(self, ada: Earshot, bob: Earshot) -> None:
        self.ada, self.bob = ada, bob
        self.facts: set[str] = set()

    def note(self, subject: str, document: Any) -> None:
        paths = set(fields(document))
        # The fact of a path's type implies the path.
        typed = {path.split(":")[0] for path in paths if ":" in path}
        self.facts |= {f"{subject} prints ${path}" for path in paths - typed}

    def step(self, user: Earshot, words: str, **values: str) -> Any:
        """`words` may have `{names}` for values that differ from run to run."""
        job = user.run("--json", *shlex.split(words.format(**values)), check=False)
        self.facts.add(f"`{words}` exits {job.status}")
        document = json.loads(job.out) if job.out.strip() else None
        if document is not None:
            self.note(f"`{words}`", document)
        return document

    def run(self) -> set[str]:
        for command in self.ada.json("help"):
            operands, *flags = command["usage"].split(" [--")
            self.facts |= {operands, *(f"earshot {command['name']} --{flag.removesuffix(']')}" for flag in flags)}
        for words in ("status", "stop", "--version", "help", "help send", "help --man", "completion bash", "xyzzy"):
            self.step(self.ada, words)
        for words in ("config", "config port", "config port 0", "autostart off", "send", "history nobody"):
            self.step(self.ada, words)
        watches = [self.ada.watch(), self.bob.watch()]
        self.meet(watches[1])
        self.talk()
        self.share_files(watches[1])
        self.share_a_room(watches[1])
        self.part()
        for events in watches:
            for _, line in list(events.job.lines):
                self.note(f"the event {json.loads(line)['event']}", json.loads(line))
        return self.facts

    def meet(self, bobs: Watch) -> None:
        ada, bob = self.ada, self.bob
        self.step(ada, "invite nobody --timeout 0.2")
        self.step(ada, "connect {address}", address=bob.host.address)
        for count, answer in enumerate(("decline ada", "accept ada --code {code}"), start=1):
            inviting = ada.spawn("invite", "bob", "--note", "hi", "--yes", "--json")
            eventually(lambda count=count: len(bobs.all("invitation")) == count, "Bob is invited")  # type: ignore[misc]
            code = bobs.all("invitation")[-1]["code"]
            self.step(bob, "inbox")
            self.step(bob, "accept ada --code {wrong}", wrong=f"{(int(code) + 1) % 1_000_000:06}")
            self.step(bob, answer, code=code)
            self.facts.add(f"`invite bob` exits {inviting.wait()} after `{answer}`")
        self.note("`invite bob`", json.loads(inviting.out))

    def talk(self) -> None:
        ada, bob = self.ada, self.bob
        for words in ("send bob hello", "send bob hi --id one", "send bob other --id one", "send nobody hello"):
            self.step(ada, words)
        card = self.step(ada, "card bob --caption lunch --state pizza=1 --kind poll")["id"]
        self.step(bob, "card show {id}", id=card)
        self.step(bob, "card ada --caption dinner --replace {id}", id=card)
        self.step(bob, "inbox --read")
        for words in ("history bob", "peers", "links", "ping bob --count 1", "ping bob --via le", "log", "doctor"):
            self.step(ada, words)
        self.step(ada, "status --profile other")
        self.note("`status`", ada.json("status"))

    def share_files(self, bobs: Watch) -> None:
        self.ada.host.run("echo notes > ~/notes")
        for answer in ("accept", "decline"):
            self.step(self.ada, "send-file bob /run/home/notes --timeout 0.2")
            transfer = self.ada.json("files")[-1]["id"]
            bobs.wait_for("file", id=transfer, status="offered")
            self.note("`inbox`", self.bob.json("inbox"))
            self.step(self.bob, f"files {answer} {{id}}", id=transfer)
            bobs.wait_for("file", id=transfer, status={"accept": "done", "decline": "declined"}[answer])
        self.bob.configure(accept_files="contacts")
        for words in ("send-file bob /run/home/notes", "send-file bob /run/home/absent", "files", "pipe bob"):
            self.step(self.ada, words)

    def share_a_room(self, bobs: Watch) -> None:
        ada, bob = self.ada, self.bob
        for words in ("room create trip", "send +trip alone", "room invite trip bob", "room list"):
            self.step(ada, words)
        bobs.wait_for("invitation", room="trip")
        self.step(bob, "accept +trip")
        self.step(ada, "send +trip hello")
        self.step(ada, "leave +trip")
        bobs.wait_for("left", room="trip")
        self.step(ada, "forget +trip")

    def part(self) -> None:
        ada = self.ada
        self.step(self.bob, "stop --profile other")
        self.bob.run("stop")
        for words in ("send bob later --timeout 0.2 --id two", "outbox", "outbox cancel two", "outbox cancel three"):
            self.step(ada, words)
        for words in ("send bob soon --expire 0.1", "alias bob Rob", "leave Rob", "block Rob", "block", "unblock Rob"):
            self.step(ada, words)
        self.step(ada, "forget Rob")


def missing(recorded: set[str], current: set[str]) -> list[str]:
    """A later release may add facts, give a value where there was a null, and add choices after `a|b`."""
    kept = {re.sub(r": \w+$", "", fact) for fact in current}
    for fact in current:
        kept |= {fact[: bar.start()] + re.sub(r"^[\w|-]+", "", fact[bar.start() :]) for bar in re.finditer(r"\|", fact)}
    return sorted(recorded - current - kept)


if __name__ == "__main__":
    with Namespaces("ada", "bob", daemons=()) as lab:
        install(stage_binaries(), lab.hosts)
        sys.stdout.write("".join(f"{fact}\n" for fact in sorted(Tour(*map(Earshot, lab.hosts)).run())))
