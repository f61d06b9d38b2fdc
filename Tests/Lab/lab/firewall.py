"""Firewalls inside a test host, emulated or not. Packets are dropped silently, and loopback is never filtered."""

from typing import Self

from .host import Host

_MULTICAST = "ip daddr 224.0.0.0/4 drop; ip6 daddr ff00::/8 meta l4proto != ipv6-icmp drop"


class Firewall:
    """In force from its creation until `remove`, or the end of a `with` block. Several may be stacked."""

    def __init__(self, host: Host, name: str, incoming: str, outgoing: str = "") -> None:
        self._host = host
        self._table = f"inet lab_{name}"
        rules = f"""table {self._table} {{
            chain incoming {{ type filter hook input priority 0; iifname lo accept; {incoming}
            }}
            chain outgoing {{ type filter hook postrouting priority 0; oifname lo accept; {outgoing}
            }}
        }}"""
        host.run(f"echo '{rules}' | nft -f -", root=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.remove()

    def remove(self) -> None:
        """Does nothing the second time."""
        self._host.run(f"nft 'add table {self._table}; delete table {self._table}'", root=True)


def block_multicast(host: Host) -> Firewall:
    """No multicast DNS, in either direction. IPv6 still finds its neighbours."""
    return Firewall(host, "multicast", incoming=_MULTICAST, outgoing=_MULTICAST)


def drop_incoming_tcp(host: Host) -> Firewall:
    """Nobody can open a connection to the host. Its own calls, and connections that exist, still work."""
    return Firewall(host, "calls", incoming="tcp flags & (syn | ack) == syn drop")


def isolate(host: Host) -> Firewall:
    """No IP to or from anybody else, as behind an access point that isolates its clients."""
    return Firewall(host, "isolation", incoming="drop", outgoing="drop")


def drop_from(host: Host, other: Host) -> Firewall:
    """Nothing from the other's Wi-Fi, at any of its addresses."""
    hardware = other.run("cat /sys/class/net/wlan0/address").out.strip()
    return Firewall(host, f"from_{other.name}", incoming=f"ether saddr {hardware} drop")
