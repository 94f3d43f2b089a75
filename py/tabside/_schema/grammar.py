"""Compiles nodes to a grammar that writes JSON in one layout.

Whatever the grammar admits is JSON. Where it cannot enforce a keyword cheaply it admits more, and validation decides.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from .gbnf import EMPTY, Rules, either, literal, repeat, sequence
from .grammar_numbers import number
from .grammar_strings import Strings
from .json_text import SEPARATORS, to_json
from .nodes import Array, Boolean, Choice, Definition, Node, Null, Number, Object, Property, Ref, String, Union

if TYPE_CHECKING:
    from .schema import Schema

MAX_COUNTED_ITEMS = 100
"""The engines unroll a counted repeat, so larger counts are left to validation."""

_COMMA, _COLON = map(literal, SEPARATORS)


class Grammar:
    """Builds one grammar from schemas and fixed text. Expressions are joined by spaces, `|` and parentheses."""

    def __init__(self) -> None:
        self._rules = Rules()
        self._strings = Strings(self._rules)
        self._definitions: dict[Definition, str] = {}
        self._waiting: list[Definition] = []
        self._any: str | None = None

    def add(self, schema: Schema | Property) -> str:
        """An expression for the JSON text of the schema's values."""
        name = self._rules.name(self.value(schema.node))
        while self._waiting:
            definition = self._waiting.pop()
            self._rules.define(self._definitions[definition], self.value(definition.node))
        return name

    @staticmethod
    def literal(text: str) -> str:
        """An expression for exactly `text`."""
        return literal(text)

    def build(self, root_expression: str) -> str:
        return self._rules.text(root_expression)

    def value(self, node: Node) -> str:
        """For subclasses that write in another notation, as are `member` and `listed`."""
        match node:
            case Ref():
                if node.definition not in self._definitions:
                    self._definitions[node.definition] = self._rules.reserve()
                    self._waiting.append(node.definition)
                return self._definitions[node.definition]
            case Null():
                return literal("null")
            case Boolean():
                return either(map(literal, ("true", "false")))
            case Choice():
                return either(literal(to_json(value)) for value in node.values)
            case Number():
                return self._rules.name(number(node))
            case String():
                return self._strings.rule(node)
            case Array():
                return self._rules.name(self._array(node))
            case Object():
                return self._rules.name(self._object(node))
            case Union():
                return self._rules.name(either([self.value(option) for option in node.options]))
        return self._anything()

    def member(self, member: Property) -> str:
        return sequence(literal(to_json(member.name) + SEPARATORS[1]), self.value(member.node))

    def listed(self, item: str | None, node: Array) -> str:
        """An array with no prefix."""
        items = _list(self._rules.name(item), node.min_items, node.max_items) if item else EMPTY
        return sequence('"["', items, '"]"')

    def _anything(self) -> str:
        if self._any is None:
            self._any = self._rules.reserve()
            kinds = (Object(values=Node(), keys=String()), Array(items=Node()), String(), Number(), Boolean(), Null())
            self._rules.define(self._any, " | ".join(map(self.value, kinds)))
        return self._any

    def _array(self, node: Array) -> str:
        # Built from the end: `rest` is what may follow an item, with its commas.
        fixed = len(node.prefix)
        least = max(node.min_items - fixed, 0)
        most = None if node.max_items is None else node.max_items - fixed
        item = self._rules.name(self.value(node.items)) if node.items else None
        if not fixed:
            return self.listed(item, node)
        rest = repeat(sequence(_COMMA, item), *_counts(least, most)) if item else EMPTY
        for index in reversed(range(fixed)):
            rest = sequence(_COMMA if index else EMPTY, self.value(node.prefix[index]), rest)
            rest = self._rules.name(rest if index < node.min_items else repeat(rest, 0, 1))
        return sequence('"["', rest, '"]"')

    def _object(self, node: Object) -> str:
        # Built from the end: `rest` writes one member or more from here on, and `needed` says whether it must.
        rest, needed = EMPTY, False
        if node.values and node.keys:
            entry = self._rules.name(sequence(self._strings.rule(node.keys), _COLON, self.value(node.values)))
            least = node.min_properties - len(node.properties)
            rest, needed = _list(entry, max(least, 1), node.max_properties), least > 0
        parts = [rest]  # In reverse, so that a long run of required members is joined once.
        for member in reversed(node.properties):
            pair = self.member(member)
            if member.required and needed:
                parts += [_COMMA, pair]
            elif parts == [EMPTY]:
                parts = [pair]
            else:
                rest = self._rules.name(sequence(*reversed(parts)))
                onward = sequence(pair, repeat(sequence(_COMMA, rest), int(needed), 1))
                parts = [onward if member.required else either([onward, rest])]
            needed = needed or member.required
        return sequence('"{"', repeat(sequence(*reversed(parts)), int(needed or node.min_properties > 0), 1), '"}"')


def _counts(least: int, most: int | None) -> tuple[int, int | None]:
    return min(least, MAX_COUNTED_ITEMS), most if most is not None and most <= MAX_COUNTED_ITEMS else None


def _list(item: str, least: int, most: int | None) -> str:
    least, most = _counts(least, most)
    more = repeat(sequence(_COMMA, item), max(least - 1, 0), None if most is None else most - 1)
    return repeat(sequence(item, more), min(least, 1), 1)
