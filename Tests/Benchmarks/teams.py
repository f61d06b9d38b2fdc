"""Rooms whose members carry each other's messages."""

import itertools
import time
from collections.abc import Iterator

from earshot import Earshot, Record
from figures import Figure, hosts, medians
from lab.firewall import drop_from
from lab.host import eventually
from scale import crowd

COUNT = 10_000


def _form(users: list[Earshot]) -> None:
    users[0].run("room", "create", "team")
    users[0].run("room", "invite", "team", *(user.name for user in users[1:]))
    for user in users:

        def reaches_all(user: Earshot = user) -> bool:
            reply = user.run("room", "members", "team", "--json", check=False).out
            return reply.count('"in_reach":true') == len(users)

        eventually(reaches_all, f"{user.name} reaches everybody", 120)


def catching_up() -> Figure:
    with hosts("a", "b", "c") as machines:
        author, carrier, absent = users = crowd(machines, range(3))
        _form(users)

        def catch_up(from_author: bool) -> float:
            absent.run("stop")
            lines = f"seq -f 'message %.0f of {time.time_ns()}' {COUNT}"
            author.host.run(f"{lines} | {author.command('send', '+team', '--lines', '--any', '--timeout', '60')}")
            (carrier if from_author else author).run("stop")
            newest = (author if from_author else carrier).json("history", "+team", "--limit", "1")[0]["id"]
            start = time.monotonic()
            absent.start()
            while [each["id"] for each in absent.json("history", "+team", "--limit", "1")] != [newest]:
                time.sleep(0.05)
            took = time.monotonic() - start
            for user in users:
                user.start()
            eventually(lambda: author.json("outbox") == [], "all have all", 120)
            return took

        carried, direct = medians(3, lambda: catch_up(False), lambda: catch_up(True))
    title = f"Catching up on {COUNT:,} room messages from a member who carries them"
    return Figure(title, f"{carried:.2f} s", f"from their author {direct:.2f} s", "3 s", carried <= 3)


def meeting() -> Figure:
    with hosts("a", "b", "c", "d") as machines:
        one, other, *rest = users = crowd(machines, range(32))
        _form(users)
        for user in users:
            user.run("send", "+team", user.name, "--timeout", "60")
        time.sleep(6)
        for user in rest:
            user.run("stop")

        def meet() -> float:
            other.run("stop")
            other.start()
            time.sleep(4)
            return float(sum(link["sent_bytes"] + link["received_bytes"] for link in other.links_to(one)))

        with_room = meet()
        one.run("invite", other.name)
        one.run("leave", "+team")
        without = meet()
    title = "What two members of a room of 32 exchange on meeting, when nothing is missing"
    return Figure(title, f"{with_room:,.0f} bytes", f"two contacts {without:,.0f} bytes", "2 kB", with_room <= 2000)


def crossings() -> Figure:
    count, size, members = 16, 100_000, 32
    with hosts(*(f"h{number}" for number in range(members)), daemons=()) as machines:
        users = crowd(machines, range(members))
        for user in users[1:]:
            users[0].run("connect", user.host.address)
        _form(users)
        for one, other in itertools.permutations(range(members), 2):
            if (one - other) % members not in (1, 7, members - 1, members - 7):
                drop_from(machines[one], machines[other])

        def direct_links(user: Earshot) -> list[Record]:
            return [link for link in user.json("links")["links"] if (link["kind"], link["state"]) == ("tcp", "active")]

        def sent() -> int:
            return sum(link["sent_bytes"] for user in users for link in direct_links(user))

        eventually(lambda: all(len(direct_links(user)) == 4 for user in users), "each has four links", 180)
        time.sleep(30)
        before = sent()
        for user in users[:count]:
            send = user.command("send", "+team", "--timeout", "60")
            user.host.run(f"head -c {size} /dev/zero | tr '\\0' x | {send}")
        time.sleep(6)
        ratio = (sent() - before) / (count * size * (members - 1))
    title = "Bytes on the air for each byte that a member gets, in a room of 32 with four links each"
    return Figure(title, f"{ratio:.2f}", "", "1.5", ratio <= 1.5)


def teams() -> Iterator[Figure]:
    yield catching_up()
    yield meeting()
    yield crossings()
