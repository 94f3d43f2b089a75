"""Values that the grammar offers whole, because a small model garbles a random id or passes over what it was given."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from ..._json import to_text
from ..._schema.nodes import Choice, Number, Property, String, resolve
from ..._schema.signature import signature
from .task import Task
from .words import Source, terms, words, written_numbers

_MOST_OPTIONS = 32
_ID_WORDS = frozenset(["id", "uuid", "sku", "key", "token", "ref", "reference", "serial"])
_TOKEN = re.compile(r"\w+(?:[-/.:@]\w+)*")
_LABELLED = re.compile(rf"""\b(\w+)(?=[ :#]+(?:(["'])(.{{1,80}}?)\2|({_TOKEN.pattern})))""")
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
    """What this request and its results have to copy, and no call has taken yet."""

    def __init__(self, task: Task, names: Sequence[str]) -> None:
        """`names` are the tools and parameters, which look like codes and are not."""
        self._used = [value for value in task.used if isinstance(value, str)]
        self._request = task.request
        self._taken = taken = {*self._used, *names}
        self._returned = [(key, it) for key, it in task.returned if isinstance(it, str) and it not in taken]
        self._tokens = [token for token in _TOKEN.findall(task.request) if token not in taken]
        self._codes = [text for text in (*(it for _, it in self._returned), *self._tokens) if is_code(text)]

    def expected(self, tool_name: str, members: Sequence[Property]) -> Options:
        """For a parameter that is named after a field of a result, or named as an id."""
        options = {}
        for member in _free_strings(members):
            fields = [it for key, it in self._returned if words(key) == words(member.name) and " " not in it]
            is_id = not _ID_WORDS.isdisjoint(words(member.name)[-1:])
            if any(map(is_code, fields)) or (is_id and fields):
                options[member.name] = [*fields, *filter(is_code, self._tokens)]
            elif is_id and self._codes:
                options[member.name] = [*self._codes, *self._labelled(f"{tool_name} {member.name} number")]
        return _bounded(options)

    def _labelled(self, labels: str) -> list[str]:
        """Ids that look like any word or number: what follows "user" in "user bob", for a `user_id`."""
        pairs = _LABELLED.findall(self._request)
        known = set(words(labels))
        found = [quoted or token for label, _, quoted, token in pairs if label.lower() in known]
        return [text for text in found if text not in self._taken and (terms(text) - terms(labels) or text.isdigit())]

    def missed(self, members: Sequence[Property], draft: dict[str, Any], conversation: str) -> Options:
        """For a value that is a failed copy: empty, spent, or like a code that nobody gave."""
        given = set(_TOKEN.findall(conversation))

        def failed(value: str) -> bool:
            looks_copied = (is_code(value) or value.isdigit()) and not _DATE.fullmatch(value)
            return not value or (
                looks_copied and (value not in given or (value in self._used and bool(self._returned)))
            )

        spare = [code for code in self._codes if code not in draft.values()]
        return _bounded({member.name: spare for member in _free_strings(members) if failed(draft[member.name])})


def overlooked(members: Sequence[Property], draft: dict[str, Any], request: str) -> Options:
    """For a value that the model took from the tool's own text, such as a default, although the request gives one."""
    source, taken = Source(request), Source(to_text(list(draft.values())))
    options: Options = {}
    for member in members:
        value, node = draft[member.name], resolve(member.node)
        if source.states(value):
            continue
        if isinstance(node, Number) and member.required and (value == 0 or Source(signature(member.node)).states(value)):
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
