"""Structure by construction: one normal form of a JSON Schema, and everything that is derived from it."""

from .components import Component, all_components, ui_schema
from .grammar import Grammar
from .json_text import parse_json
from .partial import PartialParser, Patch, apply_patches
from .problem import Problem
from .schema import Schema, compile_schema

__all__ = [
    "Component",
    "Grammar",
    "PartialParser",
    "Patch",
    "Problem",
    "Schema",
    "all_components",
    "apply_patches",
    "compile_schema",
    "parse_json",
    "ui_schema",
]
