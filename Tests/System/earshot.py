"""Drives the real `earshot` command on a lab host, as a script would."""

import json
import os
import shlex
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from lab.host import Host, Job, eventually
from lab.staging import stage

ROOT = Path(__file__).resolve().parents[2]
Record = dict[str, Any]


def stage_binaries() -> Path:
    """Takes each binary from `EARSHOT_BUILD` if that names a folder, and otherwise from the newest build."""
    chosen = os.environ.get("EARSHOT_BUILD")
    folders = [ROOT / chosen] if chosen else [ROOT / ".build/release", ROOT / ".build/debug"]
    newest = []
    for name in ("earshot", "TransportProbe", "ExampleChat", "ExampleMultipeer", "MultipeerProbe", "LibraryBench"):
        builds = [folder / name for folder in folders if (folder / name).is_file()]
        newest += sorted(builds, key=os.path.getmtime)[-1:]
    if not newest:
        raise FileNotFoundError(f"nothing is built in {folders[0]}: run `make system-test`")
    return stage(*newest)


def install(binaries: Path, hosts: Iterable[Host]) -> None:
    for host in hosts:
        host.env = {"PATH": f"{binaries}:/usr/sbin:/usr/bin:/sbin:/bin"}


class Watch:
    """A running `earshot watch --json`."""

    def __init__(self, job: Job) -> None:
        self.job = job
        job.expect('"ready"', timeout=60)

    def timed(self, event: str) -> list[tuple[float, Record]]:
        """Every event of that kind so far, with the time at which it reached the test."""
        records = ((arrival, json.loads(line)) for arrival, line in list(self.job.lines))
        return [(arrival, record) for arrival, record in records if record["event"] == event]

    def all(self, event: str) -> list[Record]:
        return [record for _, record in self.timed(event)]

    def wait_for(self, event: str, timeout: float = 60, **fields: object) -> Record:
        """The first event of that kind with these fields, past or future."""

        def matching() -> list[Record]:
            return [record for record in self.all(event) if fields.items() <= record.items()]

        return eventually(matching, f"a {event} event with {fields}", timeout)[0]


class Earshot:
    """One profile on one host. Arguments are quoted, so they reach the command as they are."""

    def __init__(self, host: Host, profile: str | None = None) -> None:
        self.host = host
        self.name = profile or host.name
        self._prefix = ["earshot", "--profile", profile] if profile else ["earshot"]

    def command(self, *arguments: str) -> str:
        return shlex.join([*self._prefix, *arguments])

    def spawn(self, *arguments: str) -> Job:
        return self.host.spawn(self.command(*arguments))

    def run(self, *arguments: str, check: bool = True, timeout: float = 90) -> Job:
        return self.host.run(self.command(*arguments), check=check, timeout=timeout)

    def succeeds(self, *arguments: str) -> bool:
        return self.run(*arguments, check=False).status == 0

    def json(self, *arguments: str) -> Any:
        return json.loads(self.run(*arguments, "--json").out)

    def configure(self, **settings: str) -> None:
        for key, value in settings.items():
            self.run("config", key.replace("_", "-"), value)

    def start(self) -> int:
        """Starts the service unless it is running, and returns its process ID."""
        self.run("links")
        return int(self.json("status")["pid"])

    def crash(self, pid: int | None = None) -> None:
        """`kill -9` of the service. Given the process ID, it strikes at once."""
        pid = pid or self.json("status")["pid"]
        # Its sockets stay open until the last thread has gone.
        is_alive = f"grep -qs '^State:.[^Z]' /proc/{pid}/task/*/status"
        self.host.run(f"kill -KILL {pid} && while {is_alive}; do sleep 0.01; done")

    def watch(self) -> Watch:
        return Watch(self.spawn("watch", "--json"))

    def history(self, other: "Earshot") -> list[Record]:
        return list(self.json("history", other.name))

    def state_of(self, other: "Earshot") -> str | None:
        """None if `peers` does not list it."""
        return next((peer["state"] for peer in self.json("peers") if peer["name"] == other.name), None)

    def transport(self, kind: str) -> Record:
        return dict(next(each for each in self.json("links")["transports"] if each["kind"] == kind))

    def links_to(self, other: "Earshot") -> list[Record]:
        return [link for link in self.json("links")["links"] if link.get("peer") == other.name]

    def reason(self, other: "Earshot", kind: str) -> str:
        """What `links` says of that kind of link; empty if it has no row."""
        return str(next((link["reason"] for link in self.links_to(other) if link["kind"] == kind), ""))

    def await_state(self, other: "Earshot", *states: str | None, timeout: float = 60) -> None:
        eventually(lambda: self.state_of(other) in states, f"{self.name} lists {other.name} as {states}", timeout)

    def await_links(self, other: "Earshot", timeout: float = 90, **states: str) -> None:
        """`await_links(bob, tcp="active", rfcomm="standby")`"""

        def reached() -> bool:
            return states.items() <= {(link["kind"], link["state"]) for link in self.links_to(other)}

        eventually(reached, f"{self.name}'s links to {other.name} are {states}", timeout)

    def await_delivery(self, other: "Earshot", timeout: float = 60) -> None:
        def drained() -> bool:
            return all(message["status"] in ("delivered", "received") for message in self.history(other))

        eventually(drained, f"all that {self.name} sent to {other.name} is delivered", timeout)

    def befriend(self, other: "Earshot") -> tuple[str, str]:
        """Invites `other`, who accepts. Returns the code that each of the two was shown."""
        events = other.watch()
        invitation = self.spawn("invite", other.name, "--timeout", "90", "--json")
        invitation.close_input()
        code = events.wait_for("invitation", timeout=90)["code"]
        other.run("accept", self.name)
        assert invitation.wait() == 0, invitation.err
        events.job.kill()
        return json.loads(invitation.out)["code"], code
