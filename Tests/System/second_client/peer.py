"""A peer session on one link: binding, control messages and membership."""

import hashlib
import itertools
import secrets
import socket
import threading
from collections.abc import Callable
from enum import IntEnum
from typing import TypeVar

from .channel import Incoming, Outgoing
from .encoding import Reader, text, varint
from .identity import Identity
from .link import TIMEOUT, Frame, Link, LinkEnded, Reason
from .profile import Profile

T = TypeVar("T")
CONTROL_WINDOW = 1 << 16
MESSAGE_WINDOW = 4 << 20
RELAYS = 1
RELAY_LOCK = threading.RLock()

Control = IntEnum(
    "Control",
    "PROFILE INVITE CHALLENGE REVEAL ACCEPT END_ROUND JOIN LEAVE EXPECT_CALL READY_FOR_CALL MEMBERS INTRODUCE "
    "OPEN_STREAM FINISH_STREAM STREAM_ARRIVED RESET_STREAM",
)


def session_named(name: str) -> int:
    return int.from_bytes(hashlib.sha256(name.encode()).digest()[:8], "big")


class Peer:
    """Ready once made: bound, and with the other side's profile. A thread reads and answers from then on."""

    def __init__(self, sock: socket.socket, identity: Identity, name: str, capabilities: int = 0) -> None:
        self.identity = identity
        self.link = Link(sock, identity)
        self.ended: LinkEnded | None = None
        self.controls: list[tuple[int, bytes]] = []
        self.outgoing = {0: Outgoing(self.link, 0, CONTROL_WINDOW)}
        self.incoming: dict[int, Incoming] = {}
        # Held while frames are handled. A relay's peers write to each other, so they share its lock.
        self.changed = threading.Condition(RELAY_LOCK if capabilities & RELAYS else None)
        self.on_control: Callable[[int, Reader], None] = lambda _kind, _fields: None
        self._name = name
        self._mine, self._theirs, self._bound = secrets.randbits(64) or 1, 0, False
        self._channel_numbers = itertools.count(1 if identity.id < self.link.peer_id else 2, 2)
        self._admitted: dict[tuple[int, int], Callable[[bytes], None]] = {}
        self._held_joins: dict[tuple[int, int], int] = {}
        self._paused = False
        try:
            self.link.send_frame(Frame.HELLO, varint(1, 1, capabilities) + text("earshot"))
            self.link.send_frame(Frame.BIND, varint(self._mine, 0))
            threading.Thread(target=self._read, daemon=True).start()
            self.wait(lambda: self.got(Control.PROFILE))
        except OSError:
            self.close()
            raise

    @property
    def profile(self) -> Profile:
        """The other side's latest."""
        return Profile.read(Reader(self.got(Control.PROFILE)[-1]))

    def got(self, kind: int) -> list[bytes]:
        """The fields of each control message of that type so far."""
        return [fields for each, fields in self.controls if each == kind]

    def send(self, channel: int, message: bytes) -> None:
        """What the credit does not allow yet is queued."""
        with self.changed:
            self.outgoing[channel].send(message)

    def send_control(self, kind: int, fields: bytes = b"") -> None:
        self.send(0, bytes([kind]) + fields)

    def open_channel(self, number: int | None = None) -> int:
        """For writing, under the other side's number or a new one of ours."""
        number = number or next(self._channel_numbers)
        self.outgoing[number] = Outgoing(self.link, number)
        return number

    def write(self, channel: int, content: bytes) -> None:
        """Plain bytes, as in a circuit."""
        with self.changed:
            self.outgoing[channel].write(content)

    def read_bytes(self, channel: int, deliver: Callable[[bytes], None]) -> None:
        self.incoming[channel] = Incoming(self.link, channel, MESSAGE_WINDOW, deliver, has_messages=False)

    def join(self, theirs: int, ours: int, deliver: Callable[[bytes], None] = lambda _: None) -> int:
        """Admits the other side, whose `join` is held until then, and returns the channel for our messages."""
        with self.changed:
            channel = self.open_channel()
            self._admitted[ours, theirs] = deliver
            self.send_control(Control.JOIN, varint(theirs, ours, channel))
            self._answer_joins()
        return channel

    def wait(self, predicate: Callable[[], T | None], timeout: float = TIMEOUT) -> T:
        """Returns the predicate's first true result. Raises `LinkEnded` if the link ends without one."""
        with self.changed:
            self.changed.wait_for(lambda: predicate() or self.ended, timeout)
            if result := predicate():
                return result
            raise self.ended or TimeoutError(f"not within {timeout} s")

    def pause(self) -> None:
        """Takes nothing more from the socket, and so answers nothing. Sending still works."""
        with self.changed:
            self._paused = True

    def resume(self) -> None:
        with self.changed:
            self._paused = False
            self.changed.notify_all()

    def close(self, reason: Reason | None = None) -> None:
        """With no reason it only hangs up, which the other side takes for an outage."""
        if reason is not None:
            self.link.send_frame(Frame.CLOSE, bytes([reason]))
        self.link.close()
        self.resume()

    def _read(self) -> None:
        while not self.ended:
            self.link.await_bytes()
            with self.changed:
                self.changed.wait_for(lambda: not self._paused)
                try:
                    self._answer_frames()
                except (EOFError, ValueError, OSError) as error:
                    self.link.ended = f"we gave up: {error!r}"
                if self.link.ended or self.link.close_reason is not None:
                    self.link.close()
                    self.ended = LinkEnded(self.link)
                self.changed.notify_all()

    def _answer_frames(self) -> None:
        self.link.receive()
        while frame := self.link.pop_frame():
            kind, fields = frame
            self._handle(kind, Reader(fields))
            if kind not in (Frame.PROGRESS, Frame.ACKNOWLEDGE, Frame.CLOSE):
                self.link.send_frame(Frame.PROGRESS, varint(self.link.bytes_read))

    def _handle(self, kind: int, fields: Reader) -> None:
        if kind == Frame.BIND:
            self._bind(fields.varint(), fields.varint())
        elif kind in (Frame.DATA, Frame.ACKNOWLEDGE, Frame.CREDIT) and self._bound:
            channel, offset = fields.varint(), fields.varint()
            if kind == Frame.DATA and channel in self.incoming:
                self.incoming[channel].receive(offset, fields.rest())
            elif kind == Frame.ACKNOWLEDGE and channel in self.outgoing:
                self.outgoing[channel].acknowledged = offset
            elif kind == Frame.CREDIT and channel in self.outgoing:
                self.outgoing[channel].allow(offset)

    def _bind(self, theirs: int, ours: int) -> None:
        if self._theirs not in (0, theirs):
            raise ValueError("the other side ended the peer session")
        if ours in (0, self._mine) and not self._theirs:
            self._theirs = theirs
            self.link.send_frame(Frame.BIND, varint(self._mine, theirs))
        if ours == self._mine and not self._bound:
            self._bound = True
            self.incoming[0] = Incoming(self.link, 0, CONTROL_WINDOW, self._control)
            self.send_control(Control.PROFILE, Profile(self._name).encoded())

    def _control(self, message: bytes) -> None:
        self.controls.append((message[0], message[1:]))
        self.on_control(message[0], Reader(message[1:]))
        if message[0] == Control.JOIN:
            fields = Reader(message[1:])
            ours, theirs, channel = fields.varint(), fields.varint(), fields.varint()
            self._held_joins[ours, theirs] = channel
            self._answer_joins()

    def _answer_joins(self) -> None:
        for sessions in self._held_joins.keys() & self._admitted.keys():
            channel = self._held_joins.pop(sessions)
            self.incoming[channel] = Incoming(self.link, channel, MESSAGE_WINDOW, self._admitted[sessions])
