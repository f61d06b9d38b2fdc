"""The notation that both protocols share."""


def varint(*values: int) -> bytes:
    """Each value in turn, as unsigned LEB128."""
    encoded = bytearray()
    for value in values:
        while value > 0x7F:
            encoded.append(value & 0x7F | 0x80)
            value >>= 7
        encoded.append(value)
    return bytes(encoded)


def blob(content: bytes) -> bytes:
    return varint(len(content)) + content


def text(content: str) -> bytes:
    return blob(content.encode())


class Reader:
    """Reads fields in turn, and raises `EOFError` at one that is cut short."""

    def __init__(self, source: bytes | bytearray) -> None:
        self._source = source
        self.position = 0

    def take(self, count: int) -> bytes:
        if self.position + count > len(self._source):
            raise EOFError("a field is cut short")
        self.position += count
        return bytes(self._source[self.position - count : self.position])

    def varint(self) -> int:
        value = shift = 0
        while (byte := self.take(1)[0]) & 0x80:
            value |= (byte & 0x7F) << shift
            shift += 7
        return value | byte << shift

    def blob(self) -> bytes:
        return self.take(self.varint())

    def text(self) -> str:
        return self.blob().decode()

    def pairs(self) -> list[tuple[str, str]]:
        return [(self.text(), self.text()) for _ in range(self.varint())]

    def rest(self) -> bytes:
        return self.take(len(self._source) - self.position)


def pop_blob(stream: bytearray) -> bytes | None:
    """Removes the first blob, if all of it is there."""
    reader = Reader(stream)
    try:
        content = reader.blob()
    except EOFError:
        return None
    del stream[: reader.position]
    return content
