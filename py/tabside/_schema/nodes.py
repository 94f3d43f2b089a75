"""The normal form of a schema: the values that a model is steered towards.

Nodes form a tree. Sharing and recursion go through `Ref` alone, so a walk that stops at each `Ref` always ends.
Keywords that have no field here (`not`, `if`, `contains`, ...) are left to validation.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Final

NO_DEFAULT: Final = object()
SAFE_INTEGER: Final = 2**53 - 1


@dataclass(eq=False, kw_only=True)
class Node:
    """Nodes are shared between compilations: treat them as read-only."""

    description: str | None = None
    default: Any = NO_DEFAULT


class Anything(Node):
    """Any JSON value."""


class Never(Node):
    """No value. A compiled schema holds none: whatever leads to one has been pruned."""


class Null(Node):
    pass


class Boolean(Node):
    pass


@dataclass(eq=False)
class Choice(Node):
    """An `enum` or a `const`."""

    values: tuple[Any, ...]


@dataclass(eq=False)
class Number(Node):
    """The bounds of an integer are inclusive integers."""

    integer: bool = False
    minimum: float | None = None
    maximum: float | None = None
    exclusive_minimum: bool = False
    exclusive_maximum: bool = False
    multiple_of: float | None = None


@dataclass(eq=False)
class String(Node):
    min_length: int = 0
    max_length: int | None = None
    patterns: tuple[str, ...] = ()
    format: str | None = None


@dataclass(eq=False)
class Array(Node):
    """`prefix` types the first items (a tuple) and `items` the rest, where more may follow."""

    prefix: tuple[Node, ...] = ()
    items: Node | None = None
    min_items: int = 0
    max_items: int | None = None
    unique: bool = False


@dataclass(eq=False)
class Property:
    name: str
    node: Node
    required: bool


@dataclass(eq=False)
class Object(Node):
    """`properties` are in declared order. A map has `values`, which types its other entries, named by `keys`."""

    properties: tuple[Property, ...] = ()
    values: Node | None = None
    keys: String | None = None
    min_properties: int = 0
    max_properties: int | None = None


@dataclass(eq=False)
class Union(Node):
    """Two options or more."""

    options: tuple[Node, ...]


class Definition:
    """The target of references. Its `name` is unique within a schema."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.node: Node = Never()


@dataclass(eq=False)
class Ref(Node):
    """A use of a definition. The description and the default are those written at the place of use."""

    definition: Definition


def resolve(node: Node) -> Node:
    """Follows references to a node that is not one."""
    while isinstance(node, Ref):
        node = node.definition.node
    return node


def children(node: Node) -> tuple[Node, ...]:
    """The nodes directly below `node`. A reference has none."""
    match node:
        case Array():
            return (*node.prefix, node.items) if node.items else node.prefix
        case Object():
            declared = tuple(member.node for member in node.properties)
            return (*declared, node.values) if node.values else declared
        case Union():
            return node.options
    return ()


def references(node: Node) -> list[Definition]:
    """The definition of each reference in the tree of `node`, with repeats."""
    if isinstance(node, Ref):
        return [node.definition]
    return [definition for child in children(node) for definition in references(child)]
