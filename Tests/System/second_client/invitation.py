"""An invitation round, step by step or all at once."""

import hashlib
import secrets
from collections.abc import Callable
from enum import IntEnum

from .chat import CONTACTS, Chat
from .encoding import Reader, blob, varint
from .peer import Control, Peer

Outcome = IntEnum("Outcome", "WITHDRAWN DECLINED TIMED_OUT BUSY REFUSED", start=0)


class RoundEnded(Exception):
    def __init__(self, outcome: Outcome) -> None:
        super().__init__(outcome.name)
        self.outcome = outcome


def commitment(nonce: bytes) -> bytes:
    return hashlib.sha256(b"earshot commitment" + nonce).digest()


def code(inviter_key: bytes, inviter_nonce: bytes, invitee_key: bytes, invitee_nonce: bytes) -> str:
    digest = hashlib.sha256(b"earshot code" + inviter_key + inviter_nonce + invitee_key + invitee_nonce).digest()
    return f"{int.from_bytes(digest[:8], 'big') % 1_000_000:06}"


class Invitation:
    """One round. Each step sends one message, and checks nothing."""

    def __init__(self, peer: Peer, number: int | None = None) -> None:
        self.peer = peer
        self.number = secrets.randbits(64) if number is None else number

    @classmethod
    def received(cls, peer: Peer, index: int = 0) -> "Invitation":
        """Waits for the other side's first `invite`, or a later one."""
        return cls(peer, Reader(peer.wait(lambda: peer.got(Control.INVITE)[index:])[0]).varint())

    def invite(self, commitment: bytes, note: bytes = b"", session: int = CONTACTS, timeout_ms: int = 30_000) -> None:
        self._send(Control.INVITE, varint(session) + blob(commitment) + varint(timeout_ms) + blob(note))

    def challenge(self, nonce: bytes) -> None:
        self._send(Control.CHALLENGE, nonce)

    def reveal(self, nonce: bytes) -> None:
        self._send(Control.REVEAL, nonce)

    def accept(self, session: int = CONTACTS) -> None:
        self._send(Control.ACCEPT, varint(session))

    def end(self, outcome: Outcome) -> None:
        self._send(Control.END_ROUND, bytes([outcome]))

    def expect(self, kind: Control) -> Reader:
        """Waits for this round's message of that type, and returns its fields after the round's number."""
        answer = self.peer.wait(lambda: self._find(kind) or self._find(Control.END_ROUND))
        if fields := self._find(kind):
            return fields
        raise RoundEnded(Outcome(answer.take(1)[0]))

    def _find(self, kind: Control) -> Reader | None:
        return next((fields for fields in map(Reader, self.peer.got(kind)) if fields.varint() == self.number), None)

    def _send(self, kind: Control, fields: bytes) -> None:
        self.peer.send_control(kind, varint(self.number) + fields)


def invite(peer: Peer, note: str = "", meanwhile: Callable[[str], object] = lambda _: None) -> tuple[Chat, str]:
    """Makes the other side a contact. `meanwhile` gets the code when the other side's user has to answer."""
    invitation, nonce = Invitation(peer), secrets.token_bytes(32)
    invitation.invite(commitment(nonce), note.encode())
    their_nonce = invitation.expect(Control.CHALLENGE).take(32)
    invitation.reveal(nonce)
    digits = code(peer.identity.key, nonce, peer.link.peer_key, their_nonce)
    meanwhile(digits)
    invitation.expect(Control.ACCEPT)
    return Chat(peer).connected(), digits


def accept_invitation(peer: Peer, index: int = 0) -> tuple[Chat, str]:
    """Waits for the other side's invitation, and becomes its contact."""
    invitation, nonce = Invitation.received(peer, index), secrets.token_bytes(32)
    fields = invitation.expect(Control.INVITE)
    _session, promised = fields.varint(), fields.blob()
    invitation.challenge(nonce)
    their_nonce = invitation.expect(Control.REVEAL).take(32)
    if commitment(their_nonce) != promised:
        raise ValueError("the inviter revealed another nonce than it had committed to")
    invitation.accept()
    return Chat(peer).connected(), code(peer.link.peer_key, their_nonce, peer.identity.key, nonce)
