"""Components as JSX, which a small model nests far better than JSON, in half the tokens."""

from __future__ import annotations

import re
from collections.abc import Generator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from ..._json import to_text
from ..._schema import Grammar, Schema
from ..._schema.gbnf import either
from ..._schema.nodes import Array, Choice, Node, Object, Property, String, Union, resolve
from ..._schema.signature import signature

FENCE = "```jsx\n"
TEXT = ""
"""Stands for text children where a prop's name would."""
_NAME = re.compile(r"[A-Za-z_][\w.-]*")


@dataclass(eq=False)
class Slot:
    """A list of elements: the whole answer, or the children of one."""

    kinds: list[Kind]
    most: int | None


@dataclass(eq=False)
class Kind:
    name: str
    description: str
    props: tuple[Property, ...]
    holds_text: bool = False
    children: Slot | None = None


@dataclass
class Kit:
    root: Slot = field(init=False)
    kinds: dict[str, Kind] = field(default_factory=dict)


@dataclass
class Plan:
    """A kit, narrowed for one answer."""

    root: Slot
    inner: dict[Kind, Slot]
    """The children of each container."""
    given: dict[tuple[Kind, str], list[str]] = field(default_factory=dict)
    """The only texts allowed, by the name of its prop or by `TEXT`."""


class _NotAKitError(Exception):
    pass


@lru_cache(maxsize=16)
def read_kit(schema: Schema) -> Kit | None:
    """None unless the schema is the UI wrapper, with names that a tag can have."""
    kit = Kit()
    try:
        kit.root = _slot(_members(schema.node, "ui")["ui"], kit)
    except _NotAKitError:
        return None
    return kit


def _members(node: Node, *names: str) -> dict[str, Node]:
    record = resolve(node)
    if not isinstance(record, Object) or tuple(member.name for member in record.properties) not in (names, names[:1]):
        raise _NotAKitError
    return {member.name: member.node for member in record.properties}


def _slot(node: Node, kit: Kit) -> Slot:
    array = resolve(node)
    if not isinstance(array, Array) or array.prefix or array.min_items > 1:
        raise _NotAKitError
    if array.items is None:
        return Slot([], 0)
    item = resolve(array.items)
    return Slot(
        [_kind(option, kit) for option in (item.options if isinstance(item, Union) else [item])], array.max_items
    )


def _kind(node: Node, kit: Kit) -> Kind:
    wrapper = resolve(node)
    if not isinstance(wrapper, Object) or len(wrapper.properties) != 1:
        raise _NotAKitError
    name = wrapper.properties[0].name
    if name not in kit.kinds:
        body = _members(wrapper.properties[0].node, "props", "children")
        props = resolve(body["props"])
        if not (isinstance(props, Object) and all(map(_NAME.fullmatch, [name, *(p.name for p in props.properties)]))):
            raise _NotAKitError
        kind = kit.kinds[name] = Kind(name, node.description or wrapper.description or "", props.properties)
        if "children" in body:
            kind.holds_text = isinstance(resolve(body["children"]), String)
            kind.children = None if kind.holds_text else _slot(body["children"], kit)
    return kit.kinds[name]


def _is_text(prop: Property) -> bool:
    node = resolve(prop.node)
    return isinstance(node, String) or (isinstance(node, Choice) and all(isinstance(it, str) for it in node.values))


def describe(kit: Kit) -> str:
    lines = ["Answer with these components:"]
    for kind in kit.kinds.values():
        props = "".join(f' {prop.name}="..."' if _is_text(prop) else f" {prop.name}={{...}}" for prop in kind.props)
        end = f">...</{kind.name}>" if kind.holds_text or kind.children else " />"
        lines.append(f"<{kind.name}{props}{end} {kind.description}".rstrip())
        for prop in kind.props:
            if (shape := signature(prop.node)) != "string":
                lines.append(f"  {prop.name}: " + " ".join(reversed(shape.split("\n", shape.startswith("// ")))))
    return "\n".join(lines)


def markup_grammar(grammar: Grammar, plan: Plan) -> tuple[str, str]:
    """The expression for a whole answer, and the rules that it refers to."""
    root, inner = plan.root, plan.inner
    names = {
        kind: f"ui{index}"
        for index, kind in enumerate(dict.fromkeys(k for s in (root, *inner.values()) for k in s.kinds))
    }

    def elements(slot: Slot, between: str) -> str:
        one = f"({' | '.join(names[kind] for kind in slot.kinds)})"
        more = "*" if slot.most is None else f"{{0,{min(slot.most, 100) - 1}}}"
        return one if slot.most == 1 else f"{one} ({between} {one}){more}"

    rules = ['uinext ::= "\\n  " " "{0,30}', 'uitext ::= ([^< \\n] ([^<] | "<" [^/<])*)?']
    for kind, name in names.items():
        parts = [Grammar.literal(f"<{kind.name}")]
        for prop in kind.props:
            given = plan.given.get((kind, prop.name))
            value = either(Grammar.literal(to_text(it)) for it in given) if given else grammar.add(prop)
            value = value if _is_text(prop) else f'"{{" {value} "}}"'
            parts.append(f"({Grammar.literal(f' {prop.name}=')} {value})" + "?" * (not prop.required))
        close, slot = Grammar.literal(f"</{kind.name}>"), inner.get(kind)
        if kind.holds_text:
            given = plan.given.get((kind, TEXT))
            parts += ['">"', either(map(Grammar.literal, given)) if given else "uitext", close]
        elif slot and slot.kinds and slot.most != 0:
            parts += ['">" uinext', elements(slot, "uinext"), '"\\n" " "{0,30}', close]
        else:
            parts.append('" />"')
        rules.append(f"{name} ::= {' '.join(parts)}")
    return elements(root, '"\\n"') + ' "\\n```"', "\n".join(rules) + "\n"


def write_markup(nodes: Sequence[Any], indent: str = "") -> str:
    """`nodes` fit the wrapper schema."""
    lines = []
    for node in nodes:
        [(name, body)] = node.items()
        values = (
            (key, to_text(it) if isinstance(it, str) else f"{{{to_text(it)}}}") for key, it in body["props"].items()
        )
        start, children = f"{indent}<{name}" + "".join(f" {key}={value}" for key, value in values), body.get("children")
        if isinstance(children, str):
            lines.append(f"{start}>{children}</{name}>")
        elif children:
            lines += [f"{start}>", write_markup(children, indent + "  "), f"{indent}</{name}>"]
        else:
            lines.append(f"{start} />")
    return "\n".join(lines)


Reading = Generator[None, str, None]


class Translator:
    """Turns what `markup_grammar` admits into the wrapper's JSON as it arrives, wherever it is cut."""

    def __init__(self, kit: Kit) -> None:
        self._kit = kit
        self._out: list[str] = []
        self._reader = self._answer()
        next(self._reader)

    def feed(self, text: str) -> str:
        for character in text:
            self._reader.send(character)
        json_text = "".join(self._out)
        self._out.clear()
        return json_text

    def _answer(self) -> Reading:
        # Nesting is counted, not recursed into, so that no depth of markup can overflow the stack.
        self._out.append('{"ui": [')
        comma = ""
        while (character := (yield)) != "`":
            if character != "<":
                continue
            name, end = yield from self._until(" >")
            if name.startswith("/"):
                self._out.append("]}}")
                comma = ", "
                continue
            self._out.append(f'{comma}{{{to_text(name)}: {{"props": {{')
            opens = yield from self._props(end)
            kind, comma = self._kit.kinds[name], ", "
            if kind.holds_text:
                yield from self._text()
            elif opens:
                self._out.append(', "children": [')
                comma = ""
            else:
                self._out.append(', "children": []}}' if kind.children else "}}")
        self._out.append("]}")
        while True:
            yield

    def _until(self, ends: str) -> Generator[None, str, tuple[str, str]]:
        text = ""
        while (character := (yield)) not in ends:
            text += character
        return text, character

    def _props(self, end: str) -> Generator[None, str, bool]:
        """Reads to the end of the tag, and tells whether children follow."""
        comma = ""
        while end == " ":
            key, end = yield from self._until("=>")
            if end == ">":
                self._out.append("}")
                return False
            self._out.append(f"{comma}{to_text(key)}: ")
            yield from self._value()
            comma, end = ", ", (yield)
        self._out.append("}")
        return True

    def _value(self) -> Reading:
        depth, quoted, escaped = 0, False, False
        while True:
            character = yield
            is_wrapper = not quoted and ((character, depth) in (("{", 0), ("}", 1)))
            if quoted:
                quoted, escaped = escaped or character != '"', character == "\\" and not escaped
            else:
                quoted = character == '"'
                depth += (character == "{") - (character == "}")
            if not is_wrapper:
                self._out.append(character)
            if not (quoted or depth):
                return

    def _text(self) -> Reading:
        self._out.append(', "children": "')
        held = ""  # Space before the closing tag is layout, and "<" may begin that tag.
        while (character := (yield)) != "/" or not held.endswith("<"):
            held += character
            if not (character.isspace() or character == "<"):
                self._out.append(to_text(held)[1:-1])
                held = ""
        self._out.append('"}}')
        yield from self._until(">")
