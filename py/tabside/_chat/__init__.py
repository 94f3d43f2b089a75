"""A conversation's rules. `records` says what a chat remembers, and `conversation` what can happen to it."""

from .conversation import Conversation, Run, Setup
from .records import read_saved, save

__all__ = ["Conversation", "Run", "Setup", "read_saved", "save"]
