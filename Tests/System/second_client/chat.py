"""The chat's records, between two contacts."""

import contextlib
from enum import IntEnum
from typing import Self

from .encoding import Reader, blob, text, varint
from .peer import Peer, session_named

CONTACTS = session_named("contacts")

Record = IntEnum(
    "Record",
    "TEXT RECEIPT CANNOT_STORE FILE_WITHDRAWN ITEM REFUSAL REWIND DIGEST ROSTER CAPABILITIES FILE_WANTED "
    "ENTRY SUMMARY HEADS WANT SIGNED_RECEIPT ACTION",
)


def record(kind: int, fields: bytes = b"") -> bytes:
    return varint(kind) + blob(fields)


class Chat:
    """Joins the session `contacts`: after an invitation, or as a contact on a new connection."""

    def __init__(self, peer: Peer) -> None:
        self.peer = peer
        self.records: list[tuple[int, bytes]] = []
        self.texts: list[tuple[str, str]] = []
        self.receipts: list[str] = []
        with peer.changed:  # so that no text arrives before there is a channel for its receipt
            self.channel = peer.join(CONTACTS, CONTACTS, self._receive)
            self.send(record(Record.REWIND))

    def connected(self) -> Self:
        """Waits for credit, which says that the other side has admitted us."""
        self.peer.wait(lambda: self.peer.outgoing[self.channel].credit)
        return self

    def send(self, *records: bytes) -> None:
        """As one session message."""
        self.peer.send(self.channel, b"".join(records))

    def send_text(self, id: str, content: str) -> None:
        self.send(record(Record.TEXT, text(id) + text(content)))

    def _receive(self, message: bytes) -> None:
        records = Reader(message)
        with contextlib.suppress(EOFError):
            while True:
                self._handle(records.varint(), records.blob())

    def _handle(self, kind: int, content: bytes) -> None:
        self.records.append((kind, content))
        fields = Reader(content)
        with contextlib.suppress(EOFError, UnicodeDecodeError):
            if kind == Record.TEXT:
                id = fields.text()
                self.texts.append((id, fields.blob().decode(errors="replace")))
                self.send(record(Record.RECEIPT, text(id)))
            elif kind == Record.RECEIPT:
                self.receipts.append(fields.text())
