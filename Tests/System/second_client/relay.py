"""A relay between two neighbours. It has no address of its own, and passes on all that arrives."""

from collections.abc import Callable
from enum import IntEnum

from .encoding import Reader, varint
from .peer import Peer

RelayControl = IntEnum("RelayControl", "ROUTES OPEN READY CLOSE", start=192)
OWN_ROUTE = 1


def route_of(peer: Peer) -> int:
    return int(peer.wait(lambda: dict(peer.profile.addresses).get("relay"))[:16], 16)


class Relay:
    """`tamper` sees each piece on its way, and returns what to pass on."""

    def __init__(self, one: Peer, other: Peer) -> None:
        self.tamper: Callable[[bytes], bytes] = lambda piece: piece
        self.circuits = 0
        self._partners: dict[tuple[Peer, int], tuple[Peer, int]] = {}
        for near, far in ((one, other), (other, one)):
            near.on_control = self._handler(near, far)
        for near, far in ((one, other), (other, one)):
            near.send_control(RelayControl.ROUTES, varint(1, route_of(far), 1))

    def _handler(self, near: Peer, far: Peer) -> Callable[[int, Reader], None]:
        def handle(kind: int, fields: Reader) -> None:
            if kind == RelayControl.OPEN:
                self._extend(near, far, fields)
            elif kind in (RelayControl.READY, RelayControl.CLOSE):
                channel = fields.varint()
                if (near, channel) not in self._partners:
                    return
                _, back = self._partners[near, channel]
                far.send_control(kind, varint(back) + fields.rest())
                if kind == RelayControl.READY:
                    self._forward(near, channel)
                    self._forward(far, back)

        return handle

    def _extend(self, near: Peer, far: Peer, fields: Reader) -> None:
        channel, route, token, detour = (fields.varint() for _ in range(4))
        relays = [fields.varint() for _ in range(fields.varint())] + [OWN_ROUTE]
        onward = far.open_channel()
        near.open_channel(channel)
        self._partners |= {(near, channel): (far, onward), (far, onward): (near, channel)}
        self.circuits += 1
        far.send_control(RelayControl.OPEN, varint(onward, route, token, detour, len(relays), *relays) + fields.rest())

    def _forward(self, source: Peer, channel: int) -> None:
        target, onward = self._partners[source, channel]
        source.read_bytes(channel, lambda piece: target.write(onward, self.tamper(piece)))
