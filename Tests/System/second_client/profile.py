"""What a peer says about itself."""

from dataclasses import dataclass, field
from typing import Self

from .encoding import Reader, text, varint

Pairs = list[tuple[str, str]]


def _pairs(pairs: Pairs) -> bytes:
    return varint(len(pairs)) + b"".join(text(first) + text(second) for first, second in pairs)


@dataclass
class Profile:
    name: str
    discovery_info: Pairs | None = field(default_factory=list)  # None: not advertising, so not to be invited
    medium: str = ""
    kinds: list[str] = field(default_factory=lambda: ["tcp"])
    addresses: Pairs = field(default_factory=list)

    @classmethod
    def read(cls, fields: Reader) -> Self:
        name, info = fields.text(), fields.pairs() if fields.take(1)[0] else None
        return cls(name, info, fields.text(), [fields.text() for _ in range(fields.varint())], fields.pairs())

    def encoded(self) -> bytes:
        advert = b"\0" if self.discovery_info is None else b"\1" + _pairs(self.discovery_info)
        kinds = varint(len(self.kinds)) + b"".join(map(text, self.kinds))
        return text(self.name) + advert + text(self.medium) + kinds + _pairs(self.addresses)
