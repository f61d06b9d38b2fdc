"""A client written from the protocol pages in docs alone. Each layer also works by itself."""

from .chat import CONTACTS, Chat, Record, record
from .encoding import Reader, blob, text, varint
from .identity import Identity
from .invitation import Invitation, Outcome, RoundEnded, accept_invitation, commitment, invite
from .link import Frame, Link, LinkEnded, Reason
from .peer import Control, Peer, session_named
from .profile import Profile
from .relay import Relay

__all__ = [
    "CONTACTS",
    "Chat",
    "Control",
    "Frame",
    "Identity",
    "Invitation",
    "Link",
    "LinkEnded",
    "Outcome",
    "Peer",
    "Profile",
    "Reader",
    "Reason",
    "Record",
    "Relay",
    "RoundEnded",
    "accept_invitation",
    "blob",
    "commitment",
    "invite",
    "record",
    "session_named",
    "text",
    "varint",
]
