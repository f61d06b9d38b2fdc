"""A guest that speaks to the guest page's server as the page does, with no browser."""

import http.client
import json
import secrets
import ssl
from dataclasses import dataclass
from email.message import Message
from typing import Any
from urllib.parse import urlencode, urlsplit

from earshot import Earshot, Record
from lab.namespaces import Namespaces


@dataclass
class Answer:
    status: int
    headers: Message
    body: bytes

    def json(self) -> Any:
        assert self.status == 200, (self.status, self.body)
        return json.loads(self.body)


class Guest:
    """It calls from the lab's last host, and has a cookie from the start."""

    def __init__(self, lab: Namespaces, url: str) -> None:
        self._lab, self.link = lab, urlsplit(url)
        self.cookie = ""
        self.cursor: Record = {}
        self.entries: dict[str, Record] = {}
        self.cookie = self.ask("").headers["Set-Cookie"].split(";")[0]

    def connect(self) -> http.client.HTTPConnection:
        connection = http.client.HTTPConnection(self.link.netloc, timeout=40)
        if self.link.scheme == "https":
            connection = http.client.HTTPSConnection(
                self.link.netloc, timeout=40, context=ssl._create_unverified_context()
            )
        with self._lab.inside(self._lab.hosts[-1]):
            connection.connect()
        return connection

    def ask(self, path: str, body: bytes | None = None, **headers: str | None) -> Answer:
        """A header that is None is left out."""
        usual = {"Cookie": self.cookie, "Origin": f"{self.link.scheme}://{self.link.netloc}"}
        chosen = usual | {name.replace("_", "-"): value for name, value in headers.items()}
        connection = self.connect()
        connection.request(
            "GET" if body is None else "POST",
            path if path.startswith("/") else self.link.path + path,
            body,
            {name: value for name, value in chosen.items() if value is not None},
        )
        with connection.getresponse() as response:
            answer = Answer(response.status, response.headers, response.read())
        connection.close()
        return answer

    def join(self, name: str, host: Earshot) -> "Guest":
        self.ask("knock", name.encode()).json()
        host.run("accept", name, "--code", self.news()["code"])
        return self

    def news(self, waits: bool = False) -> Record:
        """Acknowledges what the last call gave."""
        news = dict(self.ask("news?" + urlencode(self.cursor | ({"standing": "admitted"} if waits else {}))).json())
        self.cursor = news.get("cursor", {})
        self.entries |= {entry["key"]: entry for entry in news["entries"]}
        return news

    def read(self) -> list[Record]:
        """The whole conversation."""
        while self.news()["entries"]:
            pass
        return sorted(self.entries.values(), key=lambda entry: entry["order"])

    def texts(self) -> list[str]:
        return [entry["file"]["name"] if "file" in entry else entry["text"] for entry in self.read()]

    def post(self, text: str, identifier: str | None = None) -> Answer:
        return self.ask(f"message/{identifier or secrets.token_hex(8)}", text.encode())

    def upload(self, name: str, piece: bytes, size: int, offset: int = 0, identifier: str | None = None) -> Answer:
        query = urlencode({"name": name, "size": size, "offset": offset})
        return self.ask(f"upload/{identifier or secrets.token_hex(8)}?{query}", piece)
