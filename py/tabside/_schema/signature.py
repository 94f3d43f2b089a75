"""Writes nodes as a short type for a prompt: TypeScript's notation, with limits and descriptions in comments."""

from __future__ import annotations

from collections import Counter

from .formats import FORMATS
from .json_text import to_json
from .nodes import (
    NO_DEFAULT,
    SAFE_INTEGER,
    Array,
    Boolean,
    Choice,
    Definition,
    Node,
    Null,
    Number,
    Object,
    Ref,
    String,
    Union,
    references,
    resolve,
)

_MAX_PATTERN = 80
"""A longer pattern tells a small model nothing."""
_MAX_INLINE_DEPTH = 8


def signature(root: Node, choices: bool = True) -> str:
    """The type of `root`, then a line `type Name = ...` for each part that is recursive, shared or described.

    Without `choices`, a choice among texts is shown as a string.
    """
    writer = _Writer(root, choices)
    own = next((definition for definition in writer.uses if definition.node is root), None)
    lines = [writer.commented(Ref(own) if own else root, "")]
    for definition in writer.named:  # Writing a definition can lengthen the list.
        lines.append(writer.commented(definition.node, f"type {definition.name} = "))
    return "\n".join(lines)


class _Writer:
    def __init__(self, root: Node, choices: bool) -> None:
        self._choices = choices
        self.named: list[Definition] = []
        self.uses: Counter[Definition] = Counter()
        self._listed: set[Definition] = set()
        self._root = root
        trees = [root]
        for tree in trees:
            for definition in references(tree):
                self.uses[definition] += 1
                if self.uses[definition] == 1 and definition.node is not root:
                    trees.append(definition.node)

    def commented(self, node: Node, head: str) -> str:
        text, notes = self._described(node, 0)
        return f"// {'; '.join(notes)}\n{head}{text}" if notes else head + text

    def _described(self, node: Node, depth: int) -> tuple[str, list[str]]:
        """The type, and the notes that belong in a comment beside it."""
        text, limits = self._type(node, depth)
        description = " ".join((node.description or "").split())
        default = [] if node.default is NO_DEFAULT else [f"default {to_json(node.default)}"]
        return text, list(dict.fromkeys(filter(None, (description, *limits, *default))))

    def _inline(self, node: Node, depth: int) -> str:
        text, notes = self._described(node, depth)
        return f"{text} /* {'; '.join(notes)} */" if notes else text

    def _type(self, node: Node, depth: int) -> tuple[str, list[str]]:
        match node:
            case Ref():
                return self._reference(node.definition, depth)
            case Null():
                return "null", []
            case Boolean():
                return "boolean", []
            case Choice() if not self._choices and all(isinstance(it, str) for it in node.values):
                return "string", []
            case Choice():
                return " | ".join(map(to_json, node.values)), []
            case Number():
                return "integer" if node.integer else "number", _number_limits(node)
            case String():
                return "string", _string_limits(node)
            case Array():
                return self._array(node, depth)
            case Object():
                return self._object(node, depth), _count(node.min_properties, node.max_properties, "keys")
            case Union():
                if len(node.options) == 2 and isinstance(node.options[1], Null):
                    text, notes = self._described(node.options[0], depth)
                    return f"{text} | null", notes
                return " | ".join([self._inline(option, depth + 1) for option in node.options]), []
        return "any", []

    def _reference(self, definition: Definition, depth: int) -> tuple[str, list[str]]:
        target = definition.node
        short = isinstance(target, (Null, Boolean, Number, String)) or (
            isinstance(target, Choice) and len(to_json(target.values)) <= 60
        )
        # A loop of references always holds the root or a definition that is used twice, so inlining ends.
        once = self.uses[definition] == 1 and target is not self._root and depth < _MAX_INLINE_DEPTH
        if (short and (once or not target.description)) or (
            once and not (target.description and isinstance(target, Object))
        ):
            return self._described(target, depth + isinstance(target, (Ref, Union)))
        if definition not in self._listed:
            self._listed.add(definition)
            self.named.append(definition)
        return definition.name, []

    def _array(self, node: Array, depth: int) -> tuple[str, list[str]]:
        limits = ["no repeats"] * node.unique
        parts = [
            self._inline(item, depth + 1) + "?" * (index >= node.min_items > 0)
            for index, item in enumerate(node.prefix)
        ]
        if node.items:
            text, notes = self._described(node.items, depth + 1)
            limits += _count(node.min_items, node.max_items, "items")
            limits += [f"each: {', '.join(notes)}"] * bool(notes)
            item = resolve(node.items)
            several = " " in text and (isinstance(item, Union) or (isinstance(item, Choice) and len(item.values) > 1))
            text = f"({text})[]" if several else f"{text}[]"
            if not parts:
                return text, limits
            parts.append(f"...{text}")
        return f"[{', '.join(parts)}]", limits

    def _object(self, node: Object, depth: int) -> str:
        members = []
        for member in node.properties:
            name = member.name if member.name.isidentifier() else to_json(member.name)
            text, notes = self._described(member.node, depth + 1)
            members.append((f"{name}{'' if member.required else '?'}: {text}", notes))
        if node.values and node.keys:
            text, notes = self._described(node.values, depth + 1)
            members.append((f"[key: string]: {text}", notes + [f"key: {it}" for it in _string_limits(node.keys)]))
        if not any(notes for _, notes in members):
            return f"{{{', '.join(text for text, _ in members)}}}"
        lines = (f"{text}, // {'; '.join(notes)}" if notes else f"{text}," for text, notes in members)
        return "{\n " + "\n".join(lines).replace("\n", "\n ") + "\n}"


def _count(least: int, most: int | None, what: str) -> list[str]:
    if most is None:
        return [f"{least} or more {what}"] if least else []
    return [f"{least} {what}" if least == most else f"{least} to {most} {what}" if least else f"at most {most} {what}"]


def _number_limits(node: Number) -> list[str]:
    # Zod bounds every integer by what JavaScript can hold, which is noise in a prompt.
    low = None if node.minimum == -SAFE_INTEGER else node.minimum
    high = None if node.maximum == SAFE_INTEGER else node.maximum
    limits = []
    if low is not None and high is not None and not (node.exclusive_minimum or node.exclusive_maximum):
        limits.append(f"{low} to {high}")
    else:
        limits += [f"{'>' if node.exclusive_minimum else '>='} {low}"] * (low is not None)
        limits += [f"{'<' if node.exclusive_maximum else '<='} {high}"] * (high is not None)
    return limits + [f"multiple of {node.multiple_of}"] * (node.multiple_of is not None)


def _string_limits(node: String) -> list[str]:
    shapes = {"date": "YYYY-MM-DD", "time": "hh:mm:ss", "date-time": "YYYY-MM-DDThh:mm:ssZ", "duration": "like P1DT2H"}
    patterns = [f"matches /{' '.join(it.splitlines())}/" for it in node.patterns if len(it) <= _MAX_PATTERN]
    named = [shapes.get(node.format, node.format)] if node.format and (node.format in FORMATS or not patterns) else []
    return named + patterns + _count(node.min_length, node.max_length, "characters")
