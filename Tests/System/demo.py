"""`make demo`: two emulated laptops run the real binary, and lose their links on purpose."""

import textwrap

from earshot import install, stage_binaries
from lab.laptops import Laptops
from story import Story


def heading(text: str) -> None:
    print(f"\n{text}\n", flush=True)


def say(text: str) -> None:
    print(textwrap.indent(text, "    "), flush=True)


def main() -> None:
    binaries = stage_binaries()
    print("Booting two emulated laptops, each with its own kernel, BlueZ and Avahi. The radios are emulated too.")
    with Laptops("ada", "bob") as lab:
        install(binaries, lab.hosts)
        story = Story(lab, say)

        heading("1. With no Wi-Fi and no pairing, Ada finds Bob over Bluetooth.")
        story.set_working("tcp", False)
        story.meet()
        story.chat(via="rfcomm")

        heading("2. Wi-Fi appears. It stands by while they prefer Bluetooth, and takes over on auto.")
        story.prefer("bluetooth")
        story.set_working("tcp", True)
        story.settle_on("rfcomm")
        story.chat(via="rfcomm")
        story.prefer("auto")
        story.settle_on("tcp")
        story.chat(via="tcp")

        heading("3. The active link dies in the middle of a stream: first Bluetooth, then Wi-Fi.")
        story.survive_loss_of("rfcomm")
        story.survive_loss_of("tcp")

        heading("4. Which link carries the traffic, and why.")
        story.inspect_links(active="tcp")


if __name__ == "__main__":
    main()
