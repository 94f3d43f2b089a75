"""Removes the parts of a schema that no value satisfies, so that a grammar has no dead end to lead a model into."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from .document import SchemaError
from .nodes import Array, Definition, Never, Node, Number, Object, Property, Ref, String, Union, references
from .problem import Problem


def prune(root: Node, definitions: list[Definition]) -> Node:
    """Raises SchemaError where nothing is left."""
    users = defaultdict(list)
    for definition in definitions:
        for used in dict.fromkeys(references(definition.node)):
            users[used].append(definition)
    # The least fixed point: a definition that can only be satisfied through itself stays out.
    pruner = _Pruner()
    waiting = dict.fromkeys(definitions)
    while waiting:
        again: dict[Definition, None] = {}
        for definition in reversed(waiting):
            if definition not in pruner.possible and pruner.node(definition.node):
                pruner.possible.add(definition)
                again.update(dict.fromkeys(users[definition]))
        waiting = again
    pruned = pruner.node(root)
    if pruned is None:
        raise SchemaError(f"no value satisfies it: {pruner.explain(root)}")
    for definition in definitions:
        definition.node = pruner.node(definition.node) or Never()
    return pruned


class _Pruner:
    def __init__(self) -> None:
        self.possible: set[Definition] = set()

    def node(self, node: Node) -> Node | None:
        """`node` without its impossible parts, or None if it is impossible itself."""
        match node:
            case Never():
                return None
            case Ref():
                return node if node.definition in self.possible else None
            case String():
                return node if node.max_length is None or node.min_length <= node.max_length else None
            case Number() if node.minimum is not None and node.maximum is not None:
                touching = node.minimum == node.maximum and not (node.exclusive_minimum or node.exclusive_maximum)
                return node if node.minimum < node.maximum or touching else None
            case Union():
                options = tuple(filter(None, map(self.node, node.options)))
                if len(options) == 1:
                    return replace(
                        options[0], description=node.description or options[0].description, default=node.default
                    )
                return replace(node, options=options) if options else None
            case Array():
                return self._array(node)
            case Object():
                return self._object(node)
        return node

    def _array(self, node: Array) -> Node | None:
        prefix = []
        for item in map(self.node, node.prefix[: node.max_items]):
            if item is None:
                break
            prefix.append(item)
        room = len(prefix) == len(node.prefix) and (node.max_items is None or node.max_items > len(prefix))
        items = self.node(node.items) if node.items and room else None
        most = node.max_items if items else len(prefix)
        if most is not None and most < node.min_items:
            return None
        return replace(node, prefix=tuple(prefix), items=items, max_items=most)

    def _object(self, node: Object) -> Node | None:
        members = []
        for member in node.properties:
            if value := self.node(member.node):
                members.append(Property(member.name, value, member.required))
            elif member.required:
                return None
        room = node.max_properties != 0 and node.keys and self.node(node.keys)
        values = self.node(node.values) if node.values and room else None
        least = max(node.min_properties, sum(member.required for member in members))
        if (node.max_properties is not None and node.max_properties < least) or (not values and len(members) < least):
            return None
        return replace(node, properties=tuple(members), values=values, keys=node.keys if values else None)

    def explain(self, node: Node) -> Problem:
        """Follows what is required down to the place that cannot be filled."""
        path: list[str | int] = []
        seen = set()
        while True:
            needed: Sequence[tuple[str | int, Node]] = []
            match node:
                case Ref() if node.definition in seen:
                    return Problem(tuple(path), "must contain itself without end")
                case Ref():
                    seen.add(node.definition)
                    node = node.definition.node
                    continue
                case Object():
                    needed = [(member.name, member.node) for member in node.properties if member.required]
                case Array():
                    needed = list(enumerate(filter(None, (*node.prefix, node.items))))[: node.min_items]
            culprit = next((pair for pair in needed if self.node(pair[1]) is None), None)
            if culprit is None:
                return Problem(tuple(path), "has constraints that rule out every value")
            path.append(culprit[0])
            node = culprit[1]
