"""Second clients that call a lab host's service from another of the lab's hosts."""

import socket

from earshot import Earshot
from lab.host import Host
from lab.namespaces import Namespaces
from second_client import Chat, Identity, Link, Peer, invite

PORT = 47474


class Visitors:
    """`close` hangs up on all that it has opened."""

    def __init__(self, lab: Namespaces, origin: Host) -> None:
        self._lab = lab
        self._origin = origin
        self._opened: list[socket.socket | Link | Peer] = []

    def call(self, user: Earshot) -> socket.socket:
        with self._lab.inside(self._origin):
            connection = socket.create_connection((user.host.address, PORT), timeout=10)
        self._opened.append(connection)
        return connection

    def link(self, user: Earshot, identity: Identity | None = None) -> Link:
        link = Link(self.call(user), identity or Identity())
        self._opened.append(link)
        return link

    def peer(self, user: Earshot, name: str = "far", identity: Identity | None = None, capabilities: int = 0) -> Peer:
        peer = Peer(self.call(user), identity or Identity(), name, capabilities)
        self._opened.append(peer)
        return peer

    def contact(
        self, user: Earshot, name: str = "far", identity: Identity | None = None, capabilities: int = 0
    ) -> Chat:
        events = user.watch()

        def accept(code: str) -> None:
            events.wait_for("invitation", code=code)
            user.run("accept", name, "--code", code)

        chat, _ = invite(self.peer(user, name, identity, capabilities), meanwhile=accept)
        events.job.kill()
        return chat

    def close(self) -> None:
        while self._opened:
            self._opened.pop().close()
