"""The schema of a reply that is made of an application's own components."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from .._errors import TabsideError
from .document import DEFS, Json, read_document, schema_text, unique_name
from .schema import blaming


@dataclass(frozen=True)
class Component:
    name: str
    description: str = ""
    props: Mapping[str, Any] = field(default_factory=dict)
    """A JSON Schema for each prop. Each is a document of its own, which its references point into."""
    optional_props: frozenset[str] = frozenset()
    children: Literal["text", "any"] | tuple[Component, ...] | None = None
    """None for a leaf. "any" is every component that can be reached from the roots."""
    max_children: int | None = None


def all_components(roots: Sequence[Component]) -> dict[str, Component]:
    """Every component that can be reached from `roots`, by name."""
    found: dict[str, Component] = {}
    queue, seen = list(roots), set()
    for component in queue:
        if id(component) in seen:
            continue
        seen.add(id(component))
        _check(component)
        first = found.setdefault(component.name, component)
        if first is not component and _outline(first) != _outline(component):
            raise TabsideError("INVALID_COMPONENT", f"Two different components are named {component.name!r}.")
        if isinstance(component.children, tuple):
            queue += component.children
    return found


def ui_schema(roots: Sequence[Component]) -> Json:
    """The schema of `{"ui": [{Name: {"props": {...}, "children": ...}}, ...]}`."""
    if not roots:
        raise TabsideError("INVALID_COMPONENT", "components must list one component or more.")
    kit = _Kit(all_components(roots))
    return {**_closed({"ui": {"type": "array", "items": kit.one_of(roots)}}), "$defs": kit.definitions}


class _Kit:
    def __init__(self, components: dict[str, Component]) -> None:
        self.definitions: Json = {}
        self._taken: set[str] = set()
        self._props: dict[str, Json] = {}
        self._names = {name: unique_name(name, self._taken) for name in components}
        self._any = unique_name("AnyComponent", self._taken)
        self._open = any(component.children == "any" for component in components.values())
        if self._open:
            self.definitions[self._any] = {"anyOf": [{"$ref": DEFS + name} for name in self._names.values()]}
        for name, component in components.items():
            self.definitions[self._names[name]] = self._component(component)

    def one_of(self, components: Sequence[Component]) -> Json:
        names = dict.fromkeys(self._names[component.name] for component in components)
        if self._open and len(names) == len(self._names):
            return {"$ref": DEFS + self._any}
        return {"anyOf": [{"$ref": DEFS + name} for name in names]}

    def _component(self, component: Component) -> Json:
        props = {name: self._prop(component, name) for name in component.props}
        body = {"props": _closed(props, component.optional_props)}
        if component.children == "text":
            body["children"] = {"type": "string"}
        elif component.children is not None:
            items = {"$ref": DEFS + self._any} if component.children == "any" else self.one_of(component.children)
            bound = {} if component.max_children is None else {"maxItems": component.max_children}
            body["children"] = {"type": "array", "items": items, **bound}
        return {"description": component.description, **_closed({component.name: _closed(body)})}

    def _prop(self, component: Component, name: str) -> Json:
        """The prop's schema, with its definitions moved among the kit's."""
        with blaming(f"prop {name!r} of component {component.name!r}"):
            text = schema_text(component.props[name])
            if text not in self._props:
                document = read_document(json.loads(text), self._taken)
                self.definitions.update(document.definitions)
                own = [key for key, schema in document.definitions.items() if schema is document.root]
                self._props[text] = {"$ref": DEFS + own[0]} if own else document.root
        return self._props[text]


def _closed(properties: Json, optional: frozenset[str] = frozenset()) -> Json:
    required = [name for name in properties if name not in optional]
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}


def _outline(component: Component) -> tuple[Any, ...]:
    """What must agree between components of one name. Their children are compared when the walk reaches them."""
    children = component.children
    allowed = [getattr(child, "name", None) for child in children] if isinstance(children, tuple) else children
    return component.description, component.props, component.optional_props, allowed, component.max_children


def _check(component: Component) -> None:
    if not isinstance(component, Component):
        raise TabsideError("INVALID_COMPONENT", f"Expected a component, not {type(component).__name__}.")
    children, most = component.children, component.max_children
    listed = isinstance(children, tuple) and len(children) > 0
    if not isinstance(component.name, str) or not component.name.strip():
        fault = "its name must be a non-empty string"
    elif not isinstance(component.description, str):
        fault = "its description must be a string"
    elif not isinstance(component.props, Mapping):
        fault = "props must map each name to a schema"
    elif unknown := set(component.optional_props) - component.props.keys():
        fault = f"the optional prop {min(unknown)!r} is not among its props"
    elif not listed and children not in (None, "text", "any"):
        fault = "children must be absent, 'text', 'any' or a list of one component or more"
    elif most is not None and (type(most) is not int or most < 0):
        fault = "the most children that it takes must be a whole number, 0 or more"
    elif most is not None and not listed and children != "any":
        fault = "a limit on children needs children to be 'any' or a list of components"
    else:
        return
    raise TabsideError("INVALID_COMPONENT", f"Component {component.name!r}: {fault}.")
