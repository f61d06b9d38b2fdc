"""The emulated controller runs inside the tests' process, so whatever aborts it ends them all."""

import time

import pytest

from lab.rootcanal import COMMAND, INQUIRY_COMPLETE, Model

RESET = bytes.fromhex("030c00")
SHORTEST_INQUIRY = bytes.fromhex("010405 338b9e 01 00")
CANCEL_INQUIRY = bytes.fromhex("020400")
SUCCESS, DISALLOWED = 0x00, 0x0C


@pytest.fixture
def controller():
    events = []
    model = Model(b"\1\2\3\4\5\6", lambda _kind, packet: events.append(packet), lambda *_: None)
    for command in (RESET, SHORTEST_INQUIRY):
        model.from_host(COMMAND, command)
    return model, events


def status_of_cancelling(model, events):
    model.from_host(COMMAND, CANCEL_INQUIRY)
    assert events[-1][3:5] == CANCEL_INQUIRY[:2]
    return events[-1][5]


def test_an_inquiry_can_be_cancelled_once(controller):
    assert [status_of_cancelling(*controller) for _ in range(2)] == [SUCCESS, DISALLOWED]


def test_a_cancellation_may_cross_the_end_of_its_inquiry(controller):
    model, events = controller
    while events[-1][0] != INQUIRY_COMPLETE:
        time.sleep(0.05)
        model.tick()
    assert status_of_cancelling(model, events) == DISALLOWED


def test_a_reset_ends_an_inquiry(controller):
    model, events = controller
    model.from_host(COMMAND, RESET)
    assert status_of_cancelling(model, events) == DISALLOWED
