"""The two ends of a channel of messages. With one link to a peer session, nothing is ever sent again."""

from collections.abc import Callable

from .encoding import blob, pop_blob, varint
from .link import Frame, Link

PIECE = 60_000  # leaves room in a frame for its type, channel and offset


class Outgoing:
    def __init__(self, link: Link, number: int, credit: int = 0) -> None:
        self.number = number
        self.credit = credit
        self.sent = 0
        self.acknowledged = 0
        self.unsent = bytearray()
        self._link = link

    def send(self, message: bytes) -> None:
        self.write(blob(message))

    def write(self, content: bytes) -> None:
        self.unsent += content
        self._flush()

    def allow(self, limit: int) -> None:
        self.credit = max(self.credit, limit)
        self._flush()

    def _flush(self) -> None:
        while piece := self.unsent[: min(PIECE, self.credit - self.sent)]:
            self._link.send_frame(Frame.DATA, varint(self.number, self.sent) + piece)
            self.sent += len(piece)
            del self.unsent[: len(piece)]


class Incoming:
    def __init__(
        self, link: Link, number: int, window: int, deliver: Callable[[bytes], None], has_messages: bool = True
    ) -> None:
        self._has_messages = has_messages
        self.number = number
        self.window = window
        self.credit = 0
        self.received = 0
        self._partial = bytearray()
        self._link = link
        self._deliver = deliver
        self._grant()

    def receive(self, offset: int, piece: bytes) -> None:
        if offset > self.received or offset + len(piece) > self.credit:
            raise ValueError(f"a gap, or bytes beyond the credit, on channel {self.number}")
        self._partial += piece[self.received - offset :]
        self.received = max(self.received, offset + len(piece))
        self._link.send_frame(Frame.ACKNOWLEDGE, varint(self.number, self.received))
        if not self._has_messages:
            self._deliver(bytes(self._partial))
            self._partial.clear()
        while (message := pop_blob(self._partial)) is not None:
            self._deliver(message)
        self._grant()

    def _grant(self) -> None:
        if (limit := self.received - len(self._partial) + self.window) > self.credit:
            self.credit = limit
            self._link.send_frame(Frame.CREDIT, varint(self.number, limit))
