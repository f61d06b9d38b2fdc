"""Signed logs, as docs/room-protocol.md has them."""

import hashlib
import secrets
from dataclasses import dataclass
from typing import Self

from .chat import Record, record
from .encoding import Reader, blob, text, varint
from .identity import Identity, is_signature

CARRIES_ROOMS = 1 << 34


def sha256(content: bytes) -> bytes:
    return hashlib.sha256(content).digest()


def statement(label: str, content: bytes) -> bytes:
    return f"Earshot signature\0{label}\0".encode() + content


def join(room: bytes) -> bytes:
    return record(Record.ITEM, text(secrets.token_hex(8)) + blob(room) + bytes([3, 0, 0, 0, 0]))


@dataclass(frozen=True)
class Entry:
    log: bytes
    number: int
    previous: bytes
    content: bytes
    signature: bytes = b""

    @classmethod
    def read(cls, body: bytes) -> Self:
        fields = Reader(body)
        fields.blob()
        log, number, previous, _ = fields.take(16), fields.varint(), fields.blob(), fields.take(1)
        return cls(log, number, previous, fields.blob(), fields.blob())

    @property
    def position(self) -> bytes:
        return self.log + varint(self.number)

    @property
    def hash(self) -> bytes:
        return sha256(self.position + blob(self.previous) + sha256(self.content))

    def is_by(self, key: bytes) -> bool:
        return is_signature(self.signature, statement("room entry", self.hash), key)

    def carried(self, room: bytes) -> bytes:
        fields = blob(self.previous) + b"\0" + blob(self.content) + blob(self.signature) + b"\0"
        return record(Record.ENTRY, blob(room) + self.position + fields)

    def receipt(self, room: bytes, reader: Identity) -> bytes:
        signed = self.position + self.hash
        signature = reader.sign(statement("room receipt", signed))
        return record(Record.SIGNED_RECEIPT, blob(room) + signed + reader.key + signature)


class Log:
    """`readers` are the IDs of all members, each in its first epoch."""

    def __init__(self, room: bytes, author: Identity, readers: list[str]) -> None:
        listed = b"".join(bytes.fromhex(reader) + (1).to_bytes(8) for reader in readers)
        self._header = room + author.key + text(secrets.token_hex(8)) + varint(len(readers)) + listed
        self._author = author
        self.name = sha256(self._header)[:16]

    def sign(self, words: str, clock: int, after: Entry | None = None, citing: bytes = b"") -> Entry:
        """`citing` is one author's ID and a position."""
        content = text(secrets.token_hex(8)) + b"\0" + text(words) + b"\0" + varint(clock, bool(citing)) + citing
        content += b"\0" if citing else b""
        fields = (self.name, after.number + 1, after.hash, content) if after else (self.name, 1, self._header, content)
        return Entry(*fields, self._author.sign(statement("room entry", Entry(*fields).hash)))
