"""What the scenarios and the benchmark on direct Wi-Fi share."""

from earshot import Earshot
from lab.host import Host, eventually


def at_the_screen(*users: Earshot) -> None:
    """The lab's commands run outside the login session, as over SSH. A service under the user's systemd is inside."""
    for user in users:
        user.run("stop")
        user.run("autostart", "on")
        user.configure(accept_files="contacts")
        user.start()


def random_file(host: Host, name: str, size: int) -> str:
    host.run(f"head -c {size} /dev/urandom > {name}", timeout=180)
    return f"/run/home/{name}"


def wifi_connection(user: Earshot) -> str:
    """The name of what NetworkManager has finished connecting on the radio; empty if there is none."""
    state, name = user.host.run("nmcli -g GENERAL.STATE,GENERAL.CONNECTION device show wlan0").out.split("\n")[:2]
    return name if state.startswith("100") else ""


def await_no_trace(*users: Earshot, back_on: str = "", timeout: float = 90) -> None:
    """No profile of a direct network is left, and the radio is where it was."""
    for user in users:

        def is_clean(user: Earshot = user) -> bool:
            return "earshot" not in user.host.run("nmcli -g NAME connection").out and wifi_connection(user) == back_on

        eventually(is_clean, f"{user.name}'s Wi-Fi is back on '{back_on}', with no profile left", timeout)


def await_reason(user: Earshot, other: Earshot, words: str, timeout: float = 90) -> None:
    eventually(lambda: words in user.reason(other, "direct"), f"{user.name}'s links say '{words}'", timeout)
