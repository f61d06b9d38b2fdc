"""What a controller is told to do, read from the commands that it gets."""

import time

from .rootcanal import CREATE_CONNECTION, INQUIRY, INQUIRY_CANCEL, INQUIRY_COMPLETE, RESET, word

LE_SCAN_ENABLE = (0x200C, 0x2042)
LE_CREATE_CONNECTION = (0x200D, 0x2043)
IO_CAPABILITY_REPLY = 0x042B  # the first step of classic pairing
DISCONNECTION_COMPLETE = 0x05
SECURITY_CHANNEL, PAIRING_REQUEST, SECURITY_REQUEST = 6, 0x01, 0x0B
CONTINUATION = 1


class Activity:
    """An LE dial listens for its peer's advert, which counts as scanning."""

    def __init__(self) -> None:
        self.dials = self.pages = self.pairings = self.disconnections = self.adverts = 0
        self._start = time.monotonic()
        self._scans: set[str] = set()
        self._scanning_since = 0.0
        self._scanned = 0.0

    def forget(self) -> None:
        self.dials = self.pages = self.pairings = self.disconnections = self.adverts = 0
        self._scanned = 0.0
        self._start = self._scanning_since = time.monotonic()

    def share_of_time_scanning(self) -> float:
        now = time.monotonic()
        return (self._scanned + (now - self._scanning_since if self._scans else 0)) / (now - self._start)

    def note_command(self, packet: bytes) -> None:
        opcode = word(packet)
        if opcode == CREATE_CONNECTION or opcode in LE_CREATE_CONNECTION:
            self.dials += 1
            self.pages += opcode == CREATE_CONNECTION  # the dials of classic Bluetooth
        elif opcode == IO_CAPABILITY_REPLY:
            self.pairings += 1
        elif opcode in (INQUIRY, INQUIRY_CANCEL):
            self._set("inquiry", opcode == INQUIRY)
        elif opcode in LE_SCAN_ENABLE:
            self._set("le", packet[3] == 1)
        elif opcode == RESET:
            self._set("inquiry", False)
            self._set("le", False)

    def note_event(self, packet: bytes) -> None:
        if packet[0] == INQUIRY_COMPLETE:
            self._set("inquiry", False)
        elif packet[0] == DISCONNECTION_COMPLETE:
            self.disconnections += 1

    def note_data(self, packet: bytes) -> None:
        """LE pairing is the hosts' affair, so the controller sees it only as data."""
        is_security = word(packet) >> 12 & 3 != CONTINUATION and word(packet, 6) == SECURITY_CHANNEL
        if is_security and packet[8] in (PAIRING_REQUEST, SECURITY_REQUEST):
            self.pairings += 1

    def _set(self, scan: str, running: bool) -> None:
        now = time.monotonic()
        if self._scans:
            self._scanned += now - self._scanning_since
        self._scanning_since = now
        (self._scans.add if running else self._scans.discard)(scan)
