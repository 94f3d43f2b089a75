"""Which tools a request is about, judged by the words that they share."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from ..._schema import Schema
from ..._schema.nodes import Object
from ..._tools import Tool
from .words import terms

NAME, DESCRIPTION, PARAMETER = 3, 2, 1
"""What a shared word is worth, by where the tool has it."""
_CLOSE = 0.8
_TYPE_WORDS = terms("string number integer boolean null any type default optional items")


@dataclass(frozen=True)
class Vocabulary:
    weights: dict[str, int]
    offers: frozenset[str]
    """The terms of its name and description."""
    needs: frozenset[str]
    """The terms of its required parameters' names."""


def vocabulary(tool: Tool) -> Vocabulary:
    return _vocabulary(tool.name, tool.description, tool.schema)


@lru_cache(maxsize=512)
def _vocabulary(name: str, description: str, schema: Schema) -> Vocabulary:
    weights = dict.fromkeys(terms(schema.signature) - _TYPE_WORDS, PARAMETER)
    weights |= dict.fromkeys(terms(description), DESCRIPTION) | dict.fromkeys(terms(name), NAME)
    members = schema.node.properties if isinstance(schema.node, Object) else ()
    needs = terms(" ".join(member.name for member in members if member.required))
    return Vocabulary(weights, terms(f"{name} {description}"), needs)


def evidence(tool: Tool, asked: frozenset[str]) -> int:
    return sum(weight for term, weight in vocabulary(tool).weights.items() if term in asked)


def leaders(tools: Sequence[Tool], asked: frozenset[str]) -> list[Tool]:
    """The best match and those too close to it to call, best first. A word that several tools have counts for less."""
    shared = [{term: weight for term, weight in vocabulary(tool).weights.items() if term in asked} for tool in tools]
    spread = Counter(term for weights in shared for term in weights)
    scores = [sum(weight / spread[term] for term, weight in weights.items()) for weights in shared]
    ranked = sorted(zip(scores, tools, strict=True), key=lambda pair: -pair[0])
    return [tool for score, tool in ranked if score > 0 and score >= _CLOSE * ranked[0][0]]


def named_in(text: str, tools: Sequence[Tool]) -> list[Tool]:
    """In the order of the text. A name that is an ordinary word proves nothing, and is left to the ranking."""
    places = {}
    for tool in tools:
        is_code = not (tool.name.isalpha() and tool.name.islower())
        if is_code and (found := re.search(rf"(?<!\w){re.escape(tool.name)}(?!\w)", text)):
            places[found.start()] = tool
    return [places[place] for place in sorted(places)]


def first_needed(tool: Tool, tools: Sequence[Tool], asked: frozenset[str]) -> Tool:
    """The start of the chain that ends in `tool`.

    A tool comes before another if it offers what that one needs, and the request speaks of something only it has.
    """
    others = [other for other in tools if other is not tool]
    wanted = vocabulary(tool)
    for other in others:
        own = vocabulary(other)
        supplies = (wanted.needs - own.needs) & own.offers
        if supplies and (terms(other.name) | own.needs) & asked - wanted.weights.keys():
            return first_needed(other, others, asked)
    return tool
