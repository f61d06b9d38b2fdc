"""A race that a busy machine loses now and then, made to happen on demand."""

from collections.abc import Callable

LE_EVENT, ADVERT_REPORTS, CONNECTIONS = 0x3E, (0x02, 0x0D), (0x01, 0x0A)
Deliver = Callable[[bytes], None]


class CrossedCalls:
    """Of two laptops that dial each other over LE, one hears the other's advert just as the other's call arrives.

    Its kernel then asks for a connection to a device that it is connected to.
    """

    def __init__(self) -> None:
        self.is_over = False
        self._held: dict[Deliver, bytes] = {}
        self._caller: Deliver | None = None

    def pass_on(self, event: bytes, deliver: Deliver) -> None:
        subevent = event[2] if event[0] == LE_EVENT and not self.is_over else None
        if subevent in ADVERT_REPORTS and deliver != self._caller:
            if self._caller or not self._held.keys() - {deliver}:
                self._held[deliver] = event
                return
            self._caller = deliver
        elif subevent in CONNECTIONS and event[3] == 0:
            self.is_over = True
            for laptop, report in self._held.items():
                laptop(report)
        deliver(event)
