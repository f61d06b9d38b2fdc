"""What a host's kernel says about TCP, as a check on what `earshot links` claims."""

import time

from earshot import Earshot
from lab.host import Host, eventually
from lab.namespaces import Namespaces

# Retries that have just begun come after 0.5, 1.5 and 3.5 s.
QUIET_SECONDS = 2.5


def tcp_users(lab: Namespaces) -> list[Earshot]:
    everybody = [Earshot(host) for host in lab.hosts]
    for user in everybody:
        user.configure(transports="tcp")
    return everybody


def dials(host: Host) -> int:
    """How many connections the host has tried to open since it started."""
    names, values = (line.split() for line in host.run("grep ^Tcp: /proc/net/snmp").out.splitlines())
    return int(values[names.index("ActiveOpens")])


def established(host: Host) -> int:
    return len(host.run("ss -Htn state established").lines)


def assert_nobody_dials(*users: Earshot) -> None:
    before = [dials(user.host) for user in users]
    time.sleep(QUIET_SECONDS)
    assert [dials(user.host) for user in users] == before


def await_one_link_each(*users: Earshot, timeout: float = 15, networks: int = 1) -> None:
    """Each has one active link to each of the others, one on standby for each further network, and no other socket."""

    def is_tidy(user: Earshot) -> bool:
        states = ["active"] + ["standby"] * (networks - 1)
        expected = sorted((other.name, state) for other in users if other is not user for state in states)
        links = sorted((link["peer"] or "", link["state"]) for link in user.json("links")["links"])
        return links == expected and established(user.host) == len(expected)

    eventually(lambda: all(map(is_tidy, users)), "one link to each peer", timeout)
