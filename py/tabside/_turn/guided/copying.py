"""Values that the grammar offers whole, because a small model garbles a random id or passes over what it was given."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import islice
from typing import Any

from ..._json import to_text
from ..._schema.nodes import Choice, Number, Property, String, resolve
from ..._schema.signature import signature
from .task import Task
from .words import Source, terms, words, written_numbers

_MOST_OPTIONS = 32
_MOST_EARLIER = 8
_ID_WORDS = frozenset(["id", "uuid", "sku", "token", "serial"])
_TOKEN = re.compile(r"\w+(?:[-/.:@]\w+)*")
_LABELLED = re.compile(rf"""\b(\w+)(?=[ :#]+(?:(["'])([^<\[\n]{{1,80}}?)\2|({_TOKEN.pattern})))""")
_CODE = re.compile(
    r"""[A-Za-z].*\d | \d{5} | \d.*[A-Za-z].*\d | \d{3}[a-f]+$ | \w_\w    # digits among letters, or a long run of them
    | [a-z][A-Z].*[a-z][A-Z] | [A-Z]{2}[a-z]{2} | [a-z][A-Z]{2}         # capitals where no word has them""",
    re.VERBOSE,
)
_QUOTED = re.compile(r"""(?<!\w)(["'])(.{1,40}?)\1(?!\w)""")
_DATE = re.compile(r"\d+[-/.]\d+[-/.]\d+.*")

Options = dict[str, list[Any]]


def is_code(text: str) -> bool:
    """Whether it looks like neither a word nor a quantity."""
    return len(text) <= 80 and _TOKEN.fullmatch(text) is not None and _CODE.search(text) is not None


class Copies:
    """What the conversation has to copy, and no call for this request has taken yet."""

    def __init__(self, task: Task, conversation: str, names: Sequence[str]) -> None:
        """`names` are the tools and parameters, which look like codes and are not."""
        self._request = task.request
        self._used = {value for value in task.used if isinstance(value, str)}
        self._taken = {*self._used, *names}
        self._given = dict.fromkeys(reversed(_TOKEN.findall(conversation)))
        self._returned = [(key, it) for key, it in task.returned if isinstance(it, str) and self._is_spare(it)]
        self._requested = [token for token in _TOKEN.findall(task.request) if is_code(token) and self._is_spare(token)]
        self._codes = [*(it for _, it in self._returned if is_code(it)), *self._requested]

    def expected(self, tool_name: str, members: Sequence[Property]) -> Options:
        """For a parameter that is named after a field of a result, or named as an id."""
        options = {}
        for member in _free_strings(members):
            fields = [it for key, it in self._returned if words(key) == words(member.name)]
            is_id = not _ID_WORDS.isdisjoint(words(member.name)[-1:])
            if any(map(is_code, fields)) or (is_id and fields):
                options[member.name] = [*fields, *self._requested]
            elif is_id and self._codes:
                labelled = self._labelled(f"{tool_name} {member.name} number")
                # Unless the request says which one it means, the id may have been given earlier.
                earlier = [] if any(map(is_code, labelled)) else self._codes_given()
                options[member.name] = [*(it for _, it in self._returned), *self._requested, *labelled, *earlier]
        return _bounded(options)

    def missed(self, members: Sequence[Property], draft: dict[str, Any]) -> Options:
        """For a value that is a failed copy: empty, spent, or like a code that nobody gave."""

        def failed(value: str) -> bool:
            looks_copied = (is_code(value) or value.isdigit()) and not _DATE.fullmatch(value)
            spent = value in self._used and any(is_code(it) for _, it in self._returned)
            return not value or (looks_copied and (spent or value not in self._given))

        spare = [code for code in self._codes if code not in draft.values()]
        return _bounded({member.name: spare for member in _free_strings(members) if failed(draft[member.name])})

    def _is_spare(self, text: str) -> bool:
        # The engine may append an option to the prompt, so none may hold what could be a control token.
        return text not in self._taken and re.fullmatch(r"[^\s<\[]+", text) is not None

    def _codes_given(self) -> list[str]:
        """The latest ones."""
        return list(islice((token for token in self._given if is_code(token) and self._is_spare(token)), _MOST_EARLIER))

    def _labelled(self, labels: str) -> list[str]:
        """Ids that look like any word or number: what follows "user" in "user bob", for a `user_id`."""
        known = set(words(labels))
        found = [
            quoted or token for label, _, quoted, token in _LABELLED.findall(self._request) if label.lower() in known
        ]
        return [
            it for it in found if it not in self._taken and (terms(it) - terms(labels) or any(map(str.isdigit, it)))
        ]


def overlooked(members: Sequence[Property], draft: dict[str, Any], request: str) -> Options:
    """For a value that the model took from the tool's own text, such as a default, although the request gives one."""
    source, taken = Source(request), Source(to_text(list(draft.values())))
    options: Options = {}
    for member in members:
        value, node = draft[member.name], resolve(member.node)
        if source.states(value):
            continue
        if (
            isinstance(node, Number)
            and member.required
            and (value == 0 or Source(signature(member.node)).states(value))
        ):
            given: list[Any] = [number for number in written_numbers(request) if number % 1 == 0 or not node.integer]
        elif isinstance(node, Choice):
            given = list(node.values)
        elif isinstance(node, String) and not member.required:
            given = [text for _, text in _QUOTED.findall(member.node.description or "")]
        else:
            continue
        options[member.name] = [it for it in given if source.states(it) and not taken.states(it)]
    return _bounded(options)


def _free_strings(members: Sequence[Property]) -> list[Property]:
    """Where the schema has a shape for a string, the grammar already knows better."""
    return [
        member
        for member in members
        if member.required and isinstance(node := resolve(member.node), String) and not (node.format or node.patterns)
    ]


def _bounded(options: Options) -> Options:
    distinct = {name: list({to_text(value): value for value in values}.values()) for name, values in options.items()}
    return {name: values for name, values in distinct.items() if 0 < len(values) <= _MOST_OPTIONS}
