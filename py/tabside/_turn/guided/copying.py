"""Values that the grammar offers whole, because a small model garbles a random id or passes over what it was given."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

from ..._json import to_text
from ..._schema.nodes import Choice, Node, Null, Object, Property, String, Union, resolve
from .task import Task
from .words import TOKEN, is_code, terms, words

_MOST_OPTIONS = 32
_MOST_EARLIER = 8
_ID_WORDS = frozenset(["id", "uuid", "sku", "token", "serial"])
_LABELLED = re.compile(rf"""\b(\w+)(?=[ :#]+(?:(["'])([^<\[\n]{{1,80}}?)\2|({TOKEN.pattern})))""")
_DATE = re.compile(r"\d+[-/.]\d+[-/.]\d+.*")

Options = dict[str, list[Any]]


def _tokens(text: str) -> list[str]:
    """Words, and also whatever stands between spaces, since a code may hold any sign."""
    return [*TOKEN.findall(text), *(chunk.strip("\"'`()[]{},.;:!?") for chunk in text.split())]


def _holds_code(text: str) -> bool:
    return any(map(is_code, TOKEN.findall(text)))


def _bare(text: str) -> str:
    return re.sub(r"[\W_]", "", text).lower()


class Copies:
    """What the conversation has to copy, and no call for this request has taken yet."""

    def __init__(self, task: Task, conversation: str, names: Sequence[str]) -> None:
        """`names` may look like codes, and are not."""
        self._request = task.request
        self._used = {value for value in task.used if isinstance(value, str)}
        self._names = names
        self._taken = {*self._used, *names}
        self._conversation = conversation
        self._given = dict.fromkeys(reversed(_tokens(conversation)))
        self._returned = [(key, it) for key, it in task.returned if isinstance(it, str) and self._is_spare(it)]
        self._requested = [it for it in _tokens(task.request) if _holds_code(it) and self._is_spare(it)]
        self._fresh = [it for _, it in self._returned if _holds_code(it)]

    def expected(self, tool_name: str, members: Sequence[Property]) -> Options:
        """For a parameter that is named after a field of a result, or an id that the request points out."""
        options = {}
        for member in _free_strings(members):
            fields = [it for key, it in self._returned if words(key) == words(member.name)]
            is_id = not _ID_WORDS.isdisjoint(words(member.name)[-1:])
            labelled = self._labelled(f"{tool_name} {member.name} number")
            if any(map(_holds_code, fields)) or (is_id and fields):
                options[member.name] = [*fields, *self._requested, *labelled]
            elif is_id and any(map(is_code, labelled)):
                options[member.name] = [*self._fresh, *self._requested, *labelled]
        return bounded(options)

    def missed(self, own_words: frozenset[str], members: Sequence[Property], draft: dict[str, Any]) -> Options:
        """For a value that is a failed copy: empty, spent, the tool's `own_words`, or a code that nobody gave."""
        spare = [code for code in (*self._fresh, *self._requested) if code not in draft.values()]

        def failed(value: str) -> bool:
            if not (is_code(value) or value.isdigit()):
                return not value or (len(members) == 1 and bool(terms(value)) and terms(value) <= own_words)
            if value in self._given:
                return value in self._names or (value in self._used and bool(self._fresh))
            bare = _bare(value)  # a phone number without its dashes is no failure, but half of a code is
            is_part = any(bare in _bare(code) for code in spare)
            return not _DATE.fullmatch(value) and (is_part or bare not in _bare(self._conversation))

        names = [member.name for member in _free_strings(members) if spare and failed(draft[member.name])]
        earlier = [] if self._fresh or not names else self._codes_given()
        return bounded({name: [*spare, *(it for it in earlier if it not in draft.values())] for name in names})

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


def answer_node(root: Node, task: Task) -> Node:
    """A schema's root, with the field that is evidently for the code that came back fixed to that code."""
    if not isinstance(root, Object) or not (code := task.answer_code):
        return root
    keys = [key for key, value in task.returned if value == code]
    names = terms(" ".join([*keys, task.calls[-1].name, "value result answer"]))

    def is_for_it(member: Property) -> bool:
        alone = len(root.properties) == 1 and not member.node.description and terms(member.name) <= names
        return is_free_text(member) and (alone or words(member.name) in map(words, keys))

    members = [replace(member, node=Choice((code,))) if is_for_it(member) else member for member in root.properties]
    return replace(root, properties=tuple(members))


def plain(node: Node) -> Node:
    """What a value is when it is not null. Pydantic and Zod write most optional parameters as nullable."""
    node = resolve(node)
    kinds = [it for it in map(resolve, node.options) if not isinstance(it, Null)] if isinstance(node, Union) else []
    return kinds[0] if len(kinds) == 1 else node


def is_free_text(member: Property) -> bool:
    """Where the schema has a shape for a string, the grammar already knows better."""
    node = resolve(member.node)
    return isinstance(node, String) and not (node.format or node.patterns or node.max_length or node.min_length > 1)


def _free_strings(members: Sequence[Property]) -> list[Property]:
    return [member for member in members if member.required and is_free_text(member)]


def bounded(options: Options) -> Options:
    distinct = {name: list({to_text(value): value for value in values}.values()) for name, values in options.items()}
    return {name: values for name, values in distinct.items() if 0 < len(values) <= _MOST_OPTIONS}
