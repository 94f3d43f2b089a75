"""A conversation's rules. `records` says what a chat remembers, and `conversation` what can happen to it."""

from .conversation import Conversation, Run, Setup
from .patches import apply_chat_patches
from .records import read_saved, save

__all__ = ["Conversation", "Run", "Setup", "apply_chat_patches", "read_saved", "save"]
