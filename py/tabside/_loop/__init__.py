"""Rounds, tools, corrections and stop reasons."""

from .operation import Operation

__all__ = ["Operation"]
