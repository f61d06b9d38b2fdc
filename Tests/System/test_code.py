"""Somebody in between wants two codes to match, and so wants tries that no person sees."""

import secrets

import pytest

from lab.host import eventually
from second_client import Control, Identity, Invitation, Outcome, Reason, RoundEnded, commitment, invite


def learn_code(peer):
    """With the challenge, an inviter can work out the code before the invitee can."""
    invitation = Invitation(peer)
    invitation.invite(commitment(secrets.token_bytes(32)))
    invitation.expect(Control.CHALLENGE)
    return invitation


def test_a_round_that_is_broken_off_is_told_and_the_fourth_is_refused(ada, visitors):
    events = ada.watch()
    for _ in range(3):
        learn_code(visitors.peer(ada, name="bob")).end(Outcome.WITHDRAWN)
    with pytest.raises(RoundEnded, match="BUSY"):
        learn_code(visitors.peer(ada))
    eventually(lambda: events.job.err.count("broke off an invitation") == 3, "Ada is told of each")


def test_a_code_comes_with_the_number_of_tries_before_it(ada, visitors):
    events = ada.watch()
    learn_code(visitors.peer(ada)).end(Outcome.WITHDRAWN)
    learn_code(visitors.peer(ada))

    def look(code):
        assert "2 other invitations" in events.wait_for("invitation", code=code)["warning"]
        assert "2 other invitations" in ada.run("inbox").out
        ada.run("accept", "bob")

    invite(visitors.peer(ada, name="bob"), meanwhile=look)


def test_a_crossed_round_that_is_broken_off_ends_the_attempt(ada, visitors):
    adas_id = ada.json("status")["id"]
    lower = next(identity for identity in iter(Identity, None) if identity.id < adas_id)
    peer = visitors.peer(ada, name="bob", identity=lower)
    inviting = ada.spawn("invite", "bob", "--timeout", "20")
    inviting.close_input()
    Invitation.received(peer)
    learn_code(peer)
    peer.close(Reason.STOPPING)
    again = visitors.peer(ada, name="bob", identity=lower)
    assert (inviting.wait(), again.got(Control.INVITE)) == (1, [])
    assert "invite again" in inviting.err


@pytest.mark.parametrize(
    ("name", "warning"),
    [
        ("b\u043eb", "is not your contact bob"),
        ("BOB", "is not your contact bob"),
        ("d\u0430n", "mixes"),
        ("Иван", None),
    ],
)
def test_a_name_that_passes_for_another_is_warned_of(ada, visitors, name, warning):
    visitors.contact(ada, name="bob")
    events, invitation = ada.watch(), Invitation(visitors.peer(ada, name=name))
    invitation.invite(commitment(bytes(32)))
    invitation.expect(Control.CHALLENGE)
    invitation.reveal(bytes(32))
    shown = events.wait_for("invitation")["warning"]
    assert warning in shown if warning else shown is None


def test_tries_that_a_setting_declines_are_counted(ada, visitors):
    ada.configure(accept="none")
    for _ in range(2):
        with pytest.raises(RoundEnded):
            invite(visitors.peer(ada, name="bob"))
    ada.configure(accept="ask")
    events = ada.watch()

    def look(code):
        assert events.wait_for("invitation", code=code)["warning"].startswith("2 other invitations")
        ada.run("accept", "cy")

    invite(visitors.peer(ada, name="cy"), meanwhile=look)
