"""Parses JSON as it streams, into patches that only ever add to a value.

Each character is read once, except for an unfinished number, literal or escape at the end of a chunk, whose length
is bounded. The parser accepts what `parse_json` accepts, wherever the text is cut.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from typing import Any, Literal

from .json_text import MAX_DEPTH, MAX_NUMBER_LENGTH, TOO_DEEP, join_surrogates, parse_number, repeated_key

Path = tuple[str | int, ...]
Patch = tuple[Literal["set"], Path, Any] | tuple[Literal["append"], Path, str] | tuple[Literal["close"], Path]

_HEX = "[0-9a-fA-F]"
_HIGH = rf"\\u[dD][89abAB]{_HEX}{{2}}"
_SPECIAL = re.compile(r'["\\\x00-\x1f\ud800-\udfff]').search
_STRING_RUN = re.compile(
    r'(?:[^"\\\x00-\x1f\ud800-\udfff]+|\\["\\/bfnrt]|[\ud800-\udbff][\udc00-\udfff]'
    rf"|\\u(?![dD][89a-fA-F]){_HEX}{{4}}|{_HIGH}\\u[dD][c-fC-F]{_HEX}{{2}})*"
).match
_CUT_ESCAPE = re.compile(rf"(?:{_HIGH})?(?:\\(?:u{_HEX}{{0,3}})?)?|[\ud800-\udbff]").fullmatch
_TOKEN = re.compile(r"([-+.0-9a-zA-Z]+)|[^ \t\n\r]").search
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?").fullmatch
_LITERALS = {"true": True, "false": False, "null": None}

# Each state is the phrase for what may come next.
_VALUE = "a value"
_FIRST_ITEM = "a value or ]"
_NEXT_ITEM = "a comma or ]"
_KEY = "a key"
_FIRST_KEY = "a key or }"
_NEXT_KEY = "a comma or }"
_COLON = "a colon"
_END = "the end of the text"
_IN_STRING = "the rest of a string"
_IN_KEY = "the rest of a key"


class PartialParser:
    """`error` names the first syntax error, after which there are no more patches."""

    def __init__(self) -> None:
        self.error: str | None = None
        self._state = _VALUE
        self._held = ""
        self._root: list[Any] = []
        self._container: Any = self._root
        self._path: Path = ()
        self._outer: list[tuple[Any, Path]] = []
        self._key: str | int = 0
        self._pieces: list[str] = []
        self._string_path: Path = ()

    @property
    def value(self) -> Any:
        """The value so far, which grows in place; None before there is one. An open string catches up on each read."""
        if self._state is _IN_STRING:
            self._pieces = ["".join(self._pieces)]
            self._container[self._key] = self._pieces[0]
        return self._root[0] if self._root else None

    def feed(self, text: str) -> list[Patch]:
        if self.error is not None:
            return []
        if self._held:
            text, self._held = self._held + text, ""
        elif self._state is _IN_STRING and text and not _SPECIAL(text):
            self._pieces.append(text)
            return [("append", self._string_path, text)]
        patches: list[Patch] = []
        try:
            self._read(text, patches)
        except ValueError as error:
            self.error = str(error)
        return patches

    def finish(self) -> list[Patch]:
        """Ends the text. Only a scalar root is completed by this: elsewhere a number may have been cut short."""
        patches = self.feed(" ") if self._state is _VALUE and not self._outer else []
        if self.error is None and (self._state is not _END or self._held):
            self.error = f"expected {self._state}"
        return patches

    def _read(self, text: str, patches: list[Patch]) -> None:
        position, end = 0, len(text)
        while position < end:
            state = self._state
            if state is _IN_STRING or state is _IN_KEY:
                position = self._read_string(text, position, patches)
                continue
            found = _TOKEN(text, position)
            if found is None:
                return
            token, position = found[0], found.end()
            if state is _VALUE or (state is _FIRST_ITEM and token != "]"):
                if found[1] and position == end and len(token) <= MAX_NUMBER_LENGTH:
                    self._held = token
                else:
                    self._start_value(token, patches)
            elif token == '"' and (state is _KEY or state is _FIRST_KEY):
                self._state, self._pieces = _IN_KEY, []
            elif token == ":" and state is _COLON:
                self._state = _VALUE
            elif token == "," and (state is _NEXT_KEY or state is _NEXT_ITEM):
                self._state = _KEY if state is _NEXT_KEY else _VALUE
            elif (token == "}" and state in (_NEXT_KEY, _FIRST_KEY)) or (
                token == "]" and state in (_NEXT_ITEM, _FIRST_ITEM)
            ):
                patches.append(("close", self._path))
                self._container, self._path = self._outer.pop()
                self._end_value()
            else:
                raise ValueError(f"expected {state}")

    def _start_value(self, token: str, patches: list[Patch]) -> None:
        if token == '"':
            self._string_path = self._place("")
            patches.append(("set", self._string_path, ""))
            self._state, self._pieces = _IN_STRING, []
        elif token in ("{", "["):
            if len(self._outer) == MAX_DEPTH:
                raise ValueError(TOO_DEEP)
            container: Any = {} if token == "{" else []
            path = self._place(container)
            patches.append(("set", path, container.copy()))
            self._outer.append((self._container, self._path))
            self._container, self._path = container, path
            self._state = _FIRST_KEY if token == "{" else _FIRST_ITEM
        elif token in _LITERALS or len(token) > MAX_NUMBER_LENGTH or _NUMBER(token):
            value = _LITERALS[token] if token in _LITERALS else parse_number(token)
            patches.append(("set", self._place(value), value))
            self._end_value()
        else:
            raise ValueError(f"expected {self._state}")

    def _place(self, value: Any) -> Path:
        container = self._container
        if type(container) is dict:
            container[self._key] = value
        else:
            self._key = len(container)
            container.append(value)
        return (*self._path, self._key) if self._outer else ()

    def _end_value(self) -> None:
        self._state = _NEXT_KEY if type(self._container) is dict else _NEXT_ITEM if self._outer else _END

    def _read_string(self, text: str, start: int, patches: list[Patch]) -> int:
        special = _SPECIAL(text, start)
        stop = special.start() if special else len(text)
        if special is None or special[0] == '"':
            piece = text[start:stop]
        else:
            run = _STRING_RUN(text, stop)
            assert run is not None
            stop = run.end()
            piece = json.loads(f'"{join_surrogates(text[start:stop])}"')
        if piece:
            self._pieces.append(piece)
            if self._state is _IN_STRING:
                patches.append(("append", self._string_path, piece))
        if stop == len(text):
            return stop
        if text[stop] == '"':
            self._end_string("".join(self._pieces), patches)
            return stop + 1
        if not _CUT_ESCAPE(text, stop):
            raise ValueError("a string holds a control character, a bad escape or half of a surrogate pair")
        self._held = text[stop:]
        return len(text)

    def _end_string(self, string: str, patches: list[Patch]) -> None:
        if self._state is _IN_STRING:
            self._container[self._key] = string
            patches.append(("close", self._string_path))
            self._end_value()
        elif string in self._container:
            raise repeated_key(string)
        else:
            self._key, self._state = string, _COLON


def apply_patches(value: Any, patches: Iterable[Patch]) -> Any:
    """`value` with the patches applied. `value` itself is left alone, and shares every unchanged subtree."""
    root = [value]
    copies: dict[int, Any] = {}
    for patch in patches:
        if patch[0] == "close":
            continue
        parent: Any = root
        key: str | int = 0
        for step in patch[1]:
            child = parent[key]
            if id(child) not in copies:
                child = parent[key] = child.copy()
                copies[id(child)] = child
            parent, key = child, step
        if patch[0] == "append":
            parent[key] += patch[2]
        elif isinstance(parent, list) and key == len(parent):
            parent.append(patch[2])
        else:
            parent[key] = patch[2]
    return root[0]
