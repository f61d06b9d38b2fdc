"""TLS and frames. A link sends nothing of its own accord."""

import contextlib
import select
import socket
import ssl
import threading
import time
from enum import IntEnum

from .encoding import blob, pop_blob
from .identity import Identity, id_of, key_in

TIMEOUT = 10.0

Frame = IntEnum("Frame", "HELLO BIND PROGRESS PING DATA ACKNOWLEDGE CREDIT CLOSE DATAGRAM")
Reason = IntEnum(
    "Reason", "UNSPECIFIED STOPPING DUPLICATE IDLE REFUSED INCOMPATIBLE BUSY VIOLATION SWITCHED_OFF", start=0
)


class LinkEnded(ConnectionError):
    def __init__(self, link: "Link") -> None:
        super().__init__(link.ended if link.close_reason is None else f"close({link.close_reason.name})")
        self.reason = link.close_reason


class Link:
    """Takes over a connected socket. Any thread may send while one reads."""

    def __init__(self, sock: socket.socket, identity: Identity) -> None:
        self.received = bytearray()
        self.close_reason: Reason | None = None
        self.ended: str | None = None
        self._unread = bytearray()
        self._socket = sock
        self._lock = threading.Lock()
        self._incoming, self._outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
        self._tls = identity.context.wrap_bio(self._incoming, self._outgoing)
        sock.settimeout(TIMEOUT)
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        try:
            self._shake_hands()
        except OSError:
            sock.close()
            raise
        self.peer_key = key_in(self._tls.getpeercert(binary_form=True) or b"")
        self.peer_id = id_of(self.peer_key)

    @property
    def bytes_read(self) -> int:
        """Of the frames returned so far."""
        return len(self.received) - len(self._unread)

    def send_raw(self, plaintext: bytes) -> None:
        """A broken link is left for reading to report, which first finds the reason that the other side gave."""
        with self._lock, contextlib.suppress(ConnectionError, ssl.SSLError):
            if not self.ended:
                self._tls.write(plaintext)
                self._socket.sendall(self._outgoing.read())

    def send_frame(self, kind: int, fields: bytes = b"") -> None:
        self.send_raw(blob(bytes([kind]) + fields))

    def read_frame(self, timeout: float = TIMEOUT) -> tuple[int, bytes] | None:
        """The next frame's type and fields, or None once the link has ended."""
        deadline = time.monotonic() + timeout
        while not (frame := self.pop_frame()) and not self.ended:
            if not self.await_bytes(max(0, deadline - time.monotonic())):
                raise TimeoutError(f"no frame within {timeout} s")
            self.receive()
        return frame

    def read_to_end(self, timeout: float = TIMEOUT) -> Reason | None:
        """Waits for the other side to hang up, and returns the reason if it gave one."""
        deadline = time.monotonic() + timeout
        while self.read_frame(deadline - time.monotonic()):
            pass
        return self.close_reason

    def await_bytes(self, timeout: float | None = None) -> bool:
        """Takes nothing from the socket. Uses `poll`, as `select` fails with many sockets open."""
        poller = select.poll()
        with self._lock:
            if self.ended:
                return True
            poller.register(self._socket, select.POLLIN)
        return bool(poller.poll(None if timeout is None else timeout * 1000))

    def receive(self) -> None:
        """Reads the socket once, after `await_bytes`."""
        with self._lock:
            try:
                self._incoming.write(self._ciphertext())
                while plaintext := self._tls.read(1 << 14):
                    self.received += plaintext
                    self._unread += plaintext
                self.ended = "the other side ended TLS"
            except ssl.SSLWantReadError:
                pass
            except OSError as error:
                self.ended = self.ended or str(error)

    def pop_frame(self) -> tuple[int, bytes] | None:
        """The next frame, if all of it has been received."""
        if (frame := pop_blob(self._unread)) is None:
            return None
        if frame[0] == Frame.CLOSE:
            self.close_reason = Reason(frame[1])
        return frame[0], frame[1:]

    def close(self) -> None:
        """Hangs up with no `close` frame."""
        with contextlib.suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)  # wakes threads that wait on it
        with self._lock:
            self.ended = self.ended or "closed by us"
            self._socket.close()

    def _shake_hands(self) -> None:
        while True:
            try:
                self._tls.do_handshake()
                break
            except ssl.SSLWantReadError:
                self._socket.sendall(self._outgoing.read())
                self._incoming.write(self._ciphertext())
        self._socket.sendall(self._outgoing.read())

    def _ciphertext(self) -> bytes:
        if not (ciphertext := self._socket.recv(1 << 18)):
            raise ConnectionError("the other side hung up")
        return ciphertext
