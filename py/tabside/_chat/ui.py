"""Turns a streaming `{"ui": [...]}` into the tree that may be shown.

A node is `{name, status, props, children}`. It appears once its name is known and allowed in its place, and never
moves, so every change is one small patch. It is `pending` until its props close, and then `ready` or `invalid`.
"""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from .._schema import Component, Schema, all_components, apply_patches, compile_schema

Path = tuple[str | int, ...]
Emit = Callable[[Any], None]
PropsCheck = Callable[[dict[str, Any]], Awaitable[Any]]
"""The application's own validator of a component's props. It gives them converted, or None to refuse them."""


class Kit:
    def __init__(self, roots: Sequence[Component], checks: Mapping[str, PropsCheck]) -> None:
        self.roots = {component.name: component for component in roots}
        self.checks = checks
        self._all = all_components(roots)
        self._schemas: dict[tuple[str, str], Schema] = {}

    def children_of(self, component: Component) -> Mapping[str, Component]:
        if isinstance(component.children, tuple):
            return {child.name: child for child in component.children}
        return self._all if component.children == "any" else {}

    def accepts(self, component: Component, props: Mapping[str, Any]) -> bool:
        if not component.props.keys() - component.optional_props <= props.keys() <= component.props.keys():
            return False
        return not any(self._schema(component, name).problems(value) for name, value in props.items())

    def _schema(self, component: Component, prop: str) -> Schema:
        key = (component.name, prop)
        if key not in self._schemas:
            self._schemas[key] = compile_schema(component.props[prop], f"prop {prop!r} of {component.name!r}")
        return self._schemas[key]


@dataclass
class _Children:
    path: Path
    allowed: Mapping[str, Component]
    room: int | None
    shown: int = 0
    latest: tuple[int, _Node | None] = (-1, None)
    """The model's index of the child that it is writing. JSON never goes back to an earlier one."""


@dataclass(eq=False)
class _Node:
    component: Component
    path: Path
    children: _Children
    props: list[Any] = field(default_factory=list)
    """The patches that build the props."""


class UiTree:
    def __init__(self, kit: Kit, path: Path, emit: Emit) -> None:
        self._kit = kit
        self._emit = emit
        self._top = _Children(path, kit.roots, None)
        self._open: set[_Node] = set()
        self._checking: dict[_Node, asyncio.Future[None]] = {}

    def feed(self, patches: Iterable[Any]) -> None:
        for kind, path, *value in patches:
            if not path or path[0] != "ui":
                continue
            children, at = self._top, 1
            while node := self._child(children, path[at : at + 2]):
                if len(path) <= at + 3 or path[at + 2] != "children":
                    self._change(node, kind, tuple(path[at + 2 :]), value)
                    break
                children, at = node.children, at + 3

    async def checked(self) -> None:
        """Waits for the application's validators."""
        if self._checking:
            await asyncio.wait(self._checking.values())

    def close(self) -> None:
        """Nothing more will come, so what is unfinished never will be."""
        for check in self._checking.values():
            check.cancel()
        for node in [*self._open, *self._checking]:
            self._settle(node, "invalid")

    def _child(self, children: _Children, steps: Sequence[Any]) -> _Node | None:
        if len(steps) < 2 or not isinstance(steps[0], int):
            return None
        index, name = steps
        if children.latest[0] != index:
            admitted = name in children.allowed and children.shown != children.room
            children.latest = (index, self._add(children, children.allowed[name]) if admitted else None)
        node = children.latest[1]
        return node if node and node.component.name == name else None

    def _add(self, siblings: _Children, component: Component) -> _Node:
        path = (*siblings.path, siblings.shown)
        siblings.shown += 1
        children = _Children((*path, "children"), self._kit.children_of(component), component.max_children)
        node = _Node(component, path, children)
        self._open.add(node)
        empty: dict[str, Any] = {"children": "" if component.children == "text" else []} if component.children else {}
        self._emit(("set", path, {"name": component.name, "status": "pending", "props": {}, **empty}))
        return node

    def _change(self, node: _Node, kind: str, place: Path, value: list[Any]) -> None:
        if place == ("children",):
            if kind == "append" and node.component.children == "text":
                self._emit((kind, node.children.path, *value))
        elif node not in self._open:
            return
        elif place == ("props",) and kind == "close":
            self._judge(node)
        elif (place == ("props",) and value != [{}]) or (not place and kind == "close"):
            self._settle(node, "invalid")
        elif len(place) > 1 and place[0] == "props" and kind != "close":
            node.props.append((kind, place[1:], *value))
            self._emit((kind, (*node.path, *place), *value))

    def _judge(self, node: _Node) -> None:
        props = apply_patches({}, node.props)
        if not self._kit.accepts(node.component, props):
            self._settle(node, "invalid")
        elif check := self._kit.checks.get(node.component.name):
            self._open.remove(node)
            self._checking[node] = asyncio.ensure_future(self._check(node, check, props))
        else:
            self._settle(node, "ready")

    async def _check(self, node: _Node, check: PropsCheck, props: dict[str, Any]) -> None:
        try:
            converted = await check(props)
        except Exception:  # a validator that throws, like a component that does, affects only its node
            converted = None
        if converted is not None:
            self._emit(("convert", (*node.path, "props"), converted))
        self._settle(node, "invalid" if converted is None else "ready")

    def _settle(self, node: _Node, status: str) -> None:
        self._open.discard(node)
        self._checking.pop(node, None)
        self._emit(("set", (*node.path, "status"), status))
