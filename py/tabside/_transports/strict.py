"""The subset of JSON Schema that `experimental_webllm_tools` takes for a tool's arguments."""

from __future__ import annotations

from typing import Any

from .._errors import TabsideError

MAX_DEPTH = 64

_RESERVED_NAMES = frozenset({"__proto__", "constructor", "prototype"})
_ANYWHERE = frozenset({"type", "enum", "const", "anyOf", "title", "description", "$schema"})
_NUMERIC = frozenset({"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"})
_BY_TYPE: dict[str, frozenset[str]] = {
    "object": frozenset({"properties", "required", "additionalProperties"}),
    "array": frozenset({"items", "minItems", "maxItems"}),
    "string": frozenset({"minLength", "maxLength", "pattern"}),
    "number": _NUMERIC,
    "integer": _NUMERIC,
    "boolean": frozenset(),
    "null": frozenset(),
}


def check_strict(tool: str, schema: Any) -> None:
    """Refuse, naming the place, all but closed objects of required properties, arrays, primitives and `anyOf`."""

    def refuse(path: str, problem: str) -> TabsideError:
        message = f"The arguments of tool {tool!r} are outside the strict subset: {path} {problem}."
        return TabsideError("FEATURE_UNSUPPORTED", f"{message} loadLanguageModel() takes any schema.")

    def visit(node: Any, path: str, depth: int) -> None:
        if depth > MAX_DEPTH:
            raise refuse(path, f"is nested more than {MAX_DEPTH} deep")
        if not isinstance(node, dict):
            raise refuse(path, "is not a schema object")
        types = node.get("type", [])
        types = types if isinstance(types, list) else [types]
        if not all(isinstance(name, str) and name in _BY_TYPE for name in types):
            raise refuse(path, "has an unknown type")
        if extra := node.keys() - _ANYWHERE.union(*(_BY_TYPE[name] for name in types)):
            raise refuse(path, f"uses {min(extra)}")
        if not types and not node.keys() & {"enum", "const", "anyOf"}:
            raise refuse(path, "has no type")
        if "object" in types:
            properties, required = node.get("properties", {}), node.get("required", [])
            if not isinstance(properties, dict) or not isinstance(required, list):
                raise refuse(path, "has malformed properties")
            if node.get("additionalProperties") is not False:
                raise refuse(path, "lacks additionalProperties: false")
            for name, child in properties.items():
                if name in _RESERVED_NAMES:
                    raise refuse(f"{path}.{name}", "is a reserved name")
                if name not in required:
                    raise refuse(f"{path}.{name}", "is optional")
                visit(child, f"{path}.{name}", depth + 1)
        if "array" in types:
            visit(node.get("items"), f"{path}[]", depth + 1)
        options = node.get("anyOf", [])
        for option in options if isinstance(options, list) else [None]:
            visit(option, path, depth + 1)

    if not isinstance(schema, dict) or schema.get("type") != "object":
        raise refuse("arguments", "is not an object")
    visit(schema, "arguments", 0)
