"""The full-screen chat in tmux, as a person sees it."""

import base64
import re
import shlex
import struct
import zlib
from collections.abc import Callable

from earshot import Earshot
from lab.host import Host, eventually


def fake_program(host: Host, name: str) -> Callable[[], list[str]]:
    """Puts a program on the path that only notes its arguments. What is returned lists its calls."""
    host.run(
        f"mkdir -p bin; echo 'echo \"$@\" >> ~/{name}.calls' | sed '1i #!/bin/sh' > bin/{name}; chmod +x bin/{name}"
    )
    host.env = host.env | {"PATH": f"/run/home/bin:{host.env['PATH']}"}
    return lambda: host.run(f"cat {name}.calls", check=False).out.splitlines()


def put_picture(host: Host, name: str) -> None:
    """Red above and blue below."""

    def chunk(kind: bytes, data: bytes) -> bytes:
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    rows = b"".join(b"\0" + (b"\xff\0\0" if y < 15 else b"\0\0\xff") * 64 for y in range(32))
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 64, 32, 8, 2, 0, 0, 0))
    png = b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")
    host.run(f"echo {base64.b64encode(png).decode()} | base64 -d > {name}")


class Screen:
    """A shell in a terminal of its own, in which `earshot` has been typed."""

    def __init__(self, user: Earshot, command: str = "earshot", columns: int = 80, rows: int = 24) -> None:
        self._host = user.host
        self._tmux = ["tmux", "-u", "-L", user.name]
        self.tmux("new-session", "-d", "-x", str(columns), "-y", str(rows), "env PS1='$ ' bash --norc")
        self.enter(command)

    def tmux(self, *arguments: str) -> str:
        return self._host.run("LANG=C.UTF-8 SHELL=/bin/sh " + shlex.join([*self._tmux, *arguments])).out

    @property
    def text(self) -> str:
        return self.tmux("capture-pane", "-p")

    def press(self, *keys: str) -> None:
        self.tmux("send-keys", *keys)

    def type(self, text: str) -> None:
        self.tmux("send-keys", "-l", "--", text)

    def enter(self, line: str) -> None:
        self.type(line)
        self.press("Enter")

    def paste(self, text: str) -> None:
        self.tmux("set-buffer", text, ";", "paste-buffer", "-p")

    def shows(self, pattern: str, timeout: float = 20) -> re.Match[str]:
        try:
            match = eventually(lambda: re.search(pattern, self.text, re.MULTILINE), pattern, timeout)
        except TimeoutError as error:
            raise AssertionError(f"the screen does not show {pattern!r}:\n{self.text}") from error
        assert match
        return match

    def lacks(self, pattern: str) -> None:
        eventually(lambda: not re.search(pattern, self.text, re.MULTILINE), f"{pattern!r} has gone")

    def format(self, variable: str) -> str:
        return self.tmux("display-message", "-p", f"#{{{variable}}}").strip()

    def record(self) -> Callable[[], str]:
        """What is returned gives all that has been written to the terminal since."""
        self.tmux("pipe-pane", "cat > ~/terminal.raw")
        return lambda: self._host.run("iconv -c -f utf-8 -t utf-8 terminal.raw", check=False).out

    def count_bells(self) -> Callable[[], int]:
        self.tmux("set", "-g", "bell-action", "any", ";", "set-hook", "-g", "alert-bell", "run 'echo >> ~/bells'")
        return lambda: len(self._host.run("cat bells", check=False).out)
