"""Users of whom only some are in range of each other. A pair is written by its initials: "ab" is Ada and Bob."""

import functools
import itertools

from earshot import Earshot, Record
from lab.firewall import Firewall, drop_from
from lab.host import eventually
from lab.namespaces import Namespaces


class Mesh:
    """The pairs in `links` and in `distant` become contacts. Then only those in `links` stay in range."""

    def __init__(self, lab: Namespaces, links: str, distant: str = "") -> None:
        self.users = [Earshot(host) for host in lab.hosts]
        self._walls: dict[frozenset[str], list[Firewall]] = {}
        for user in self.users:
            user.configure(transports="tcp", accept_files="contacts")
            user.start()
        for one, other in map(self.pair, f"{links} {distant}".split()):
            one.run("connect", other.host.address)
            one.befriend(other)
        for first, second in itertools.combinations((user.name[0] for user in self.users), 2):
            if {first, second} not in map(set, links.split()):
                self.set_range(first + second, in_range=False)

    def pair(self, initials: str) -> tuple[Earshot, Earshot]:
        one, other = (next(user for user in self.users if user.name[0] == initial) for initial in initials)
        return one, other

    def set_range(self, initials: str, in_range: bool) -> None:
        one, other = (user.host for user in self.pair(initials))
        for wall in self._walls.pop(frozenset(initials), []):
            wall.remove()
        if not in_range:
            self._walls[frozenset(initials)] = [drop_from(one, other), drop_from(other, one)]


def await_relay(user: Earshot, other: Earshot, timeout: float = 60) -> Record:
    """The link through relays, once it carries the traffic."""

    def active() -> list[Record]:
        return [link for link in user.links_to(other) if (link["kind"], link["state"]) == ("relay", "active")]

    return eventually(active, f"{user.name} reaches {other.name} through relays", timeout)[0]


def through(user: Earshot, other: Earshot) -> list[str | None]:
    return [relay["name"] for relay in await_relay(user, other)["through"]]


def form_room(first: Earshot, *others: Earshot) -> None:
    """It is called +team."""

    def knows_everybody(user: Earshot) -> bool:
        return [len(room["members"]) for room in user.json("room", "list")] == [len(others) + 1]

    first.run("room", "create", "team")
    for user in others:
        user.configure(accept="all")
    first.run("room", "invite", "team", *(user.name for user in others))
    for user in (first, *others):
        eventually(functools.partial(knows_everybody, user), f"{user.name} knows everybody")
