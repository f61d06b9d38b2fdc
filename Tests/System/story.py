"""Two laptops meet, chat and lose their links: the steps that the scenarios check and the demo shows."""

import re
import time
from collections.abc import Callable
from typing import Any

from earshot import Earshot
from lab.laptops import Laptops

TITLES = {"tcp": "Wi-Fi", "rfcomm": "Bluetooth"}
OTHER_KIND = {"tcp": "rfcomm", "rfcomm": "tcp"}
PREFERENCE_FOR = {"tcp": "auto", "rfcomm": "bluetooth"}


class NumberedStream:
    """Numbered messages, by default ten a second, through `send --lines`, timed on the way in and on the way out."""

    def __init__(self, sender: Earshot, receiver: Earshot, pause: float = 0.1) -> None:
        self.pause = pause
        self._events = receiver.watch()
        self._sender = sender.spawn("send", receiver.name, "--lines")
        self._sent: list[float] = []
        # The first message waits for the command to start, which is no delay of the link's.
        self._sender.write("begin\n")
        self._events.wait_for("message", text="begin")

    @property
    def count(self) -> int:
        return len(self._sent)

    def flow_for(self, seconds: float) -> None:
        for _ in range(round(seconds / self.pause)):
            self.send_one()
            time.sleep(self.pause)

    def send_one(self) -> None:
        self._sent.append(time.monotonic())
        self._sender.write(f"number {len(self._sent)}\n")

    def flow_until(self, count: int, via: str, timeout: float = 90) -> None:
        """Sends until the newest `count` messages to arrive all came by that kind of link."""
        deadline = time.monotonic() + timeout
        while [message["via"] for message in self._events.all("message")[-count:]] != [via] * count:
            assert time.monotonic() < deadline, f"no {count} messages in a row came by {via} within {timeout} s"
            self.send_one()
            time.sleep(self.pause)

    def finish(self) -> list[float]:
        """Checks that every message came once and in order, and returns their delays."""
        self._sender.write("end\n")
        self._sender.close_input()
        assert self._sender.wait() == 0, self._sender.err
        self._events.wait_for("message", text="end")
        self._events.job.kill()
        arrivals = self._events.timed("message")[1:-1]
        assert [message["text"] for _, message in arrivals] == [f"number {n + 1}" for n in range(len(self._sent))]
        return [arrival - sent for (arrival, _), sent in zip(arrivals, self._sent, strict=True)]


class Story:
    """Ada and Bob on two laptops. `say` gets the narration, and what the commands print."""

    def __init__(self, lab: Laptops, say: Callable[[str], Any] = print) -> None:
        self.lab = lab
        self.say = say
        self.ada, self.bob = map(Earshot, lab.hosts)
        for user in (self.ada, self.bob):
            user.configure(transports="tcp,rfcomm")

    def show(self, user: Earshot, *arguments: str) -> str:
        output = user.run(*arguments).out
        self.say(f"{user.name}$ earshot {' '.join(arguments)}\n{output}".rstrip())
        return output

    def set_working(self, kind: str, working: bool) -> None:
        if kind == "tcp":
            self.lab.set_wifi(self.bob.host, working)
        else:
            self.lab.set_bluetooth(self.ada.host, self.bob.host, in_range=working)

    def prefer(self, preference: str) -> None:
        for user in (self.ada, self.bob):
            self.show(user, "config", "prefer", preference)

    def meet(self) -> None:
        self.bob.start()
        self.ada.run("peers", "--wait", "5")
        self.ada.await_state(self.bob, "nearby", timeout=90)
        assert "bob" in self.show(self.ada, "peers")
        adas_code, bobs_code = self.ada.befriend(self.bob)
        self.say(f"Ada invites and Bob accepts. She is shown the code {adas_code}, and he {bobs_code}.")
        assert re.fullmatch(r"\d{6}", adas_code)
        assert adas_code == bobs_code

    def chat(self, via: str) -> None:
        for sender, receiver in ((self.ada, self.bob), (self.bob, self.ada)):
            events = receiver.watch()
            # The standby link may get there first with a message that is held up.
            for again in ("", " again", " once more"):
                text = f"Hello{again} {receiver.name}, by {TITLES[via]}"
                self.show(sender, "send", receiver.name, text)
                message = events.wait_for("message", text=text)
                if message["via"] == via:
                    break
            events.job.kill()
            assert (message["from"], message["via"]) == (sender.name, via)
            self.say(f"{receiver.name} gets it over {message['via']}.")

    def settle_on(self, kind: str) -> None:
        """Waits until that kind carries the traffic and the other stands by, as both sides see it."""
        for user, other in ((self.ada, self.bob), (self.bob, self.ada)):
            user.await_links(other, 90, **{kind: "active", OTHER_KIND[kind]: "standby"})

    def survive_loss_of(self, kind: str) -> None:
        fallback = OTHER_KIND[kind]
        self.prefer(PREFERENCE_FOR[kind])
        self.settle_on(kind)
        stream = NumberedStream(self.ada, self.bob)
        stream.flow_until(20, via=kind)
        self.say(f"Ten messages a second flow over {TITLES[kind]}. Now it dies, with no error to anybody.")
        self.set_working(kind, False)
        stream.flow_until(80, via=fallback)
        self.say(f"They flow over {TITLES[fallback]}. Now {TITLES[kind]} returns.")
        self.set_working(kind, True)
        stream.flow_until(20, via=kind)
        delays = stream.finish()
        self.say(
            f"Back on {TITLES[kind]}. All {len(delays)} came once and in order, at worst {max(delays):.2f} s late."
        )

    def inspect_links(self, active: str) -> None:
        """Both kinds must have carried traffic, or at least their greetings."""
        self.settle_on(active)
        table = self.show(self.ada, "links")
        for word in ("Wi-Fi", "Bluetooth RFCOMM", "wlan0", "bob", "active", "standby"):
            assert word in table
        assert [self.ada.transport(kind)["state"] for kind in TITLES] == ["up", "up"]
        links = [link for link in self.ada.links_to(self.bob) if link["state"] in ("active", "standby")]
        assert [link["kind"] for link in links if link["state"] == "active"] == [active]
        assert {link["kind"] for link in links} == set(TITLES)
        for link in links:
            assert link["reason"] and link["address"], link
            assert link["rtt_ms"] > 0 and link["sent_bytes"] > 0 and link["received_bytes"] > 0, link
