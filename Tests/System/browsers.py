"""Debian's Chromium and Firefox, headless inside a lab host, driven by WebDriver's commands."""

import base64
import http.client
import json
import re
import socket
import subprocess
from pathlib import Path
from typing import Any

from earshot import ROOT, Earshot
from lab.host import Host, eventually
from lab.namespaces import Namespaces

ENTER = "\ue007"
PHONE = {"width": 360, "height": 720, "pixelRatio": 2, "touch": True, "mobile": True}


def install_packages(*names: str) -> None:
    fonts = ("fonts-dejavu-core", "fonts-noto-color-emoji")
    subprocess.run([ROOT / ".ci/install-packages", *names, *fonts], check=True, stdout=subprocess.DEVNULL)


class Browser:
    """Elements are named by CSS selectors."""

    def __init__(self, lab: Namespaces, host: Host, command: str, port: int) -> None:
        self._lab, self.host, self._port = lab, host, port
        host.spawn(f"cd && LANG=C.UTF-8 TMPDIR=/run/home exec {command}")
        eventually(lambda: host.succeeds(f"ss -Hltn sport = {port} | grep -q ."), "the browser listens", 60)

    def _connect(self) -> socket.socket:
        with self._lab.inside(self.host):
            return socket.create_connection(("127.0.0.1", self._port), timeout=60)

    def _call(self, path: str, name: str, parameters: dict[str, Any] | None) -> Any:
        """Chromium knows a command by its path, and Firefox by its name."""
        raise NotImplementedError

    def open(self, url: str) -> None:
        self._call("url", "Navigate", {"url": url})

    def reload(self) -> None:
        self._call("refresh", "Refresh", {})

    def evaluate(self, script: str, *arguments: Any) -> Any:
        return self._call("execute/sync", "ExecuteScript", {"script": f"return {script}", "args": arguments})

    def _element(self, selector: str) -> str:
        found = self._call("element", "FindElement", {"using": "css selector", "value": selector})
        return str(next(iter(found.values())))

    def click(self, selector: str) -> None:
        element = self._element(selector)
        self._call(f"element/{element}/click", "ElementClick", {"id": element})

    def type(self, selector: str, text: str) -> None:
        """A line break presses Enter. In a field for files, the text is a path."""
        element = self._element(selector)
        self._call(f"element/{element}/value", "ElementSendKeys", {"id": element, "text": text.replace("\n", ENTER)})

    def stroke(self, selector: str, *points: tuple[int, int]) -> None:
        """Draws with a finger, in pixels from the element's middle."""
        origin = {"element-6066-11e4-a52e-4f735466cecf": self._element(selector)}
        moves = [{"type": "pointerMove", "origin": origin, "x": x, "y": y, "duration": 20} for x, y in points]
        steps = [moves[0], {"type": "pointerDown", "button": 0}, *moves[1:], {"type": "pointerUp", "button": 0}]
        finger = {"type": "pointer", "id": "finger", "parameters": {"pointerType": "touch"}, "actions": steps}
        self._call("actions", "PerformActions", {"actions": [finger]})

    def screenshot(self, path: Path) -> None:
        path.write_bytes(base64.b64decode(self._call("screenshot", "TakeScreenshot", None)))

    @property
    def text(self) -> str:
        return str(self.evaluate("document.body.innerText"))

    def shows(self, pattern: str, timeout: float = 30) -> re.Match[str]:
        try:
            match = eventually(lambda: re.search(pattern, self.text), pattern, timeout)
        except TimeoutError as error:
            raise AssertionError(f"the page does not show {pattern!r}:\n{self.text}") from error
        assert match
        return match

    def join(self, url: str, name: str, host: Earshot) -> None:
        self.open(url)
        self.shows("Your name")
        self.type("#name", f"{name}\n")
        host.run("accept", name, "--code", self.shows(r"\b\d{6}\b")[0])
        self.shows(f"You are {host.name}'s guest")


class Chromium(Browser):
    """It plays a phone."""

    def __init__(self, lab: Namespaces, host: Host) -> None:
        install_packages("chromium", "chromium-driver")
        super().__init__(lab, host, "chromedriver --port=9515", 9515)
        flags = "--headless --no-sandbox --disable-gpu --disable-dev-shm-usage --window-size=1100,800"
        options: dict[str, Any] = {"args": flags.split(), "prefs": {"download.default_directory": "/run/home/saved"}}
        options["mobileEmulation"] = {"deviceMetrics": PHONE}
        wishes = {"goog:chromeOptions": options, "acceptInsecureCerts": True, "goog:loggingPrefs": {"browser": "ALL"}}
        self._session = ""
        self._session = "/" + self._call("", "", {"capabilities": {"alwaysMatch": wishes}})["sessionId"]

    def _call(self, path: str, name: str, parameters: dict[str, Any] | None) -> Any:
        connection = http.client.HTTPConnection("127.0.0.1", self._port)
        connection.sock = self._connect()
        body = None if parameters is None else json.dumps(parameters)
        connection.request("POST" if body else "GET", f"/session{self._session}/{path}".rstrip("/"), body)
        response = connection.getresponse()
        value = json.load(response)["value"]
        connection.close()
        assert response.status == 200, value["message"]
        return value

    def devtools(self, command: str, **parameters: Any) -> Any:
        return self._call("goog/cdp/execute", "", {"cmd": command, "params": parameters})

    def complaints(self) -> list[str]:
        """Script errors and breaches of the content security policy since the last call."""
        entries = self._call("se/log", "", {"type": "browser"})
        return [each["message"] for each in entries if each["source"] in ("javascript", "security")]


class Firefox(Browser):
    """Debian has no geckodriver, so this speaks Marionette: a length, a colon and JSON."""

    def __init__(self, lab: Namespaces, host: Host) -> None:
        install_packages("firefox-esr")
        host.run("mkdir ~/firefox")
        super().__init__(lab, host, "firefox-esr --headless --marionette --profile firefox", 2828)
        self._stream = self._connect().makefile("rwb")
        self._receive()
        self._call("", "NewSession", {"acceptInsecureCerts": True})

    def _receive(self) -> Any:
        length = b"".join(iter(lambda: self._stream.read(1) or b":", b":"))
        return json.loads(self._stream.read(int(length)))

    def _call(self, path: str, name: str, parameters: dict[str, Any] | None) -> Any:
        message = json.dumps([0, 1, f"WebDriver:{name}", parameters or {}]).encode()
        self._stream.write(b"%d:%s" % (len(message), message))
        self._stream.flush()
        _, _, error, result = self._receive()
        assert error is None, error["message"]
        return result and result.get("value")
