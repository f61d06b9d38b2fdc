"""Whatever happens to a laptop's Bluetooth, queued messages arrive after it ends, with nobody's help."""

import pytest

from earshot import Earshot
from faults import (
    asleep,
    bluetoothd_killed,
    bluetoothd_late,
    calls_crossed,
    connection_forgotten,
    first_calls_lost,
    long_out_of_range,
    out_of_range,
    power_off,
    recover_from,
    rfkill,
    unplugged,
)


@pytest.mark.parametrize(
    "faults",
    [
        [out_of_range, first_calls_lost, bluetoothd_killed, unplugged],
        pytest.param([rfkill, power_off, bluetoothd_late, asleep], marks=pytest.mark.thorough),
        pytest.param([unplugged] * 6, marks=pytest.mark.thorough),
        pytest.param([calls_crossed] * 8, marks=pytest.mark.thorough),
        pytest.param([connection_forgotten] * 2, marks=pytest.mark.thorough),
        pytest.param([long_out_of_range], marks=pytest.mark.thorough),
    ],
    ids=[
        "one after another",
        "switched off",
        "replugged often",
        "calling each other at once",
        "half connected",
        "after minutes",
    ],
)
def test_queued_messages_arrive_after_each_fault(laptops, faults):
    ada, bob = map(Earshot, laptops.hosts)
    laptops.set_wifi(bob.host, working=False)
    ada.befriend(bob)
    for fault in faults:
        recover_from(fault, laptops, ada, bob)
    assert len(bob.history(ada)) == 2 * len(faults)
