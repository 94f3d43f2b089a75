"""Types that Pydantic defines are read and validated by Pydantic. It is imported only once the user has used it."""

from __future__ import annotations

import json
import sys
from collections.abc import Callable
from itertools import count
from typing import Annotated, Any, get_args, get_origin

from .._errors import TabsideError

_PACKAGES = ("pydantic", "annotated_types")


def is_pydantic(hint: Any) -> bool:
    if get_origin(hint) is Annotated:
        return any(type(note).__module__.partition(".")[0] in _PACKAGES for note in get_args(hint)[1:])
    marks = ("__get_pydantic_core_schema__", "__pydantic_core_schema__")
    return "pydantic" in sys.modules and isinstance(hint, type) and any(hasattr(hint, mark) for mark in marks)


def read(
    hint: Any, definitions: dict[str, Any], refuse: Callable[[str], TabsideError]
) -> tuple[dict[str, Any], Callable[[Any], Any]]:
    """Gives the schema and the converter, and adds the schema's own definitions to `definitions`."""
    try:
        from pydantic import PydanticUndefinedAnnotation, PydanticUserError, TypeAdapter, ValidationError
    except ImportError:
        raise refuse("annotated_types needs Pydantic. Without it, annotate with a dict: {'minimum': 0}") from None
    try:
        adapter = TypeAdapter(hint)
        for attempt in count():
            suffix = f"_{attempt}" if attempt else ""
            schema = adapter.json_schema(ref_template=f"#/$defs/{{model}}{suffix}")
            own = {name + suffix: definition for name, definition in schema.pop("$defs", {}).items()}
            if all(definitions.get(name, definition) == definition for name, definition in own.items()):
                break
    except (PydanticUserError, PydanticUndefinedAnnotation) as error:
        raise refuse(error.message.rstrip(".")) from None
    definitions.update(own)

    def convert(value: Any) -> Any:
        try:
            return adapter.validate_json(json.dumps(value))
        except ValidationError as error:
            issues = (f"{'.'.join(map(str, issue['loc'])) or 'the value'}: {issue['msg']}" for issue in error.errors())
            raise ValueError("; ".join(issues)) from None

    return schema, convert
