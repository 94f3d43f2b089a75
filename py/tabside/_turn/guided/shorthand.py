"""A schema answer in fewer tokens than JSON takes, turned into JSON as it arrives.

    {name: "Ann", "odd key": 1, pets (kind, age): [("cat", 3), ("dog", 5)]}

Values are JSON's own. Only keys differ: a plain one loses its quotes, and a list of short records names them once.
"""

from __future__ import annotations

import re
from collections.abc import Generator, Iterable
from typing import Any

from ..._json import to_text
from ..._schema import Grammar
from ..._schema.gbnf import sequence
from ..._schema.nodes import Array, Boolean, Choice, Node, Number, Object, Property, String, resolve

_PLAIN = re.compile(r"[A-Za-z_]\w*", re.ASCII)

Reading = Generator[None, str, None]


class Shorthand(Grammar):
    def member(self, member: Property) -> str:
        if not _PLAIN.fullmatch(member.name):
            return super().member(member)
        node = resolve(member.node)
        row = resolve(node.items) if isinstance(node, Array) and node.items and not node.prefix else None
        if isinstance(node, Array) and isinstance(row, Object) and _is_row(row):
            cells = ' ", " '.join(self.value(it.node) for it in row.properties)
            heading = _heading(member.name, (it.name for it in row.properties))
            return sequence(self.literal(heading), self.listed(f'"(" {cells} ")"', node))
        return sequence(self.literal(f"{member.name}: "), self.value(member.node))


def _is_row(record: Object) -> bool:
    def sample(node: Node) -> Any:
        if isinstance(node, Choice):
            return max(node.values, key=lambda it: (isinstance(it, (dict, list)), isinstance(it, str)))
        return "" if isinstance(node, String) else 0 if isinstance(node, (Number, Boolean)) else []

    is_fixed = not record.values and all(member.required for member in record.properties)
    return is_fixed and _fits_row({member.name: sample(resolve(member.node)) for member in record.properties})


def _fits_row(record: dict[str, Any]) -> bool:
    """A small model loses its place among more cells than three, and mixes up two of text."""
    kinds = [type(value) for value in record.values()]
    is_short = len(record) in (2, 3) and kinds.count(str) <= 1 and not {dict, list}.intersection(kinds)
    return is_short and all(map(_PLAIN.fullmatch, record))


def _heading(name: str, columns: Iterable[str]) -> str:
    return f"{name} ({', '.join(columns)}): "


def write(value: Any) -> str:
    """A past answer, as the model would have written it."""
    if isinstance(value, list):
        return f"[{', '.join(map(write, value))}]"
    return "{" + ", ".join(map(_write_member, value.items())) + "}" if isinstance(value, dict) else to_text(value)


def _write_member(member: tuple[str, Any]) -> str:
    name, value = member
    if not _PLAIN.fullmatch(name):
        return f"{to_text(name)}: {write(value)}"
    rows = value if isinstance(value, list) and all(isinstance(row, dict) for row in value) else []
    if rows and all(list(row) == list(rows[0]) and _fits_row(row) for row in rows):
        return _heading(name, rows[0]) + f"[{', '.join(f'({to_text(list(row.values()))[1:-1]})' for row in rows)}]"
    return f"{name}: {write(value)}"


class Translator:
    """Gives the same JSON wherever the text is cut."""

    def __init__(self) -> None:
        self._out: list[str] = []
        self._reader = self._read()
        next(self._reader)

    def feed(self, text: str) -> str:
        for character in text:
            self._reader.send(character)
        json_text = "".join(self._out)
        self._out.clear()
        return json_text

    def _read(self) -> Reading:
        opened: list[str] = []
        columns: list[str] = []
        column, at_key = 0, False
        while True:
            character = yield
            if at_key and _PLAIN.match(character):
                columns, at_key = (yield from self._key(character)) or columns, False
                continue
            is_cell = character == "(" or (character == " " and opened[-1:] == ["("])
            if is_cell:
                column = 0 if character == "(" else column + 1
                self._out.append(f'{"{" if character == "(" else " "}"{columns[column]}": ')
            else:
                self._out.append("}" if character == ")" else character)
            if character == '"':
                yield from self._string()
            elif character in "{[(":
                opened.append(character)
            elif character in "}])":
                opened.pop()
            at_key = at_key if character == " " else character in "{," and opened[-1:] == ["{"]

    def _key(self, heading: str) -> Generator[None, str, list[str]]:
        """Reads up to the value, and returns the columns if there is a heading."""
        while not heading.endswith(": "):
            heading += yield
        name, *columns = _PLAIN.findall(heading)
        self._out.append(f'"{name}": ')
        return columns

    def _string(self) -> Reading:
        escaped = False
        while (character := (yield)) != '"' or escaped:
            escaped = character == "\\" and not escaped
            self._out.append(character)
        self._out.append(character)
