"""A compiled schema. Each derived form is made on first use, and its module is imported then."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property, lru_cache
from typing import Any

from .._errors import TabsideError
from .document import SchemaError, read_document, schema_text
from .grammar import Grammar
from .nodes import resolve
from .normalise import normalise
from .problem import Problem


class Schema:
    """Equal schemas share one instance, so nothing that it gives may be changed."""

    def __init__(self, text: str) -> None:
        self.original: Any = json.loads(text)
        self._document = read_document(self.original, set())
        self.node = resolve(normalise(self._document))

    @cached_property
    def grammar(self) -> str:
        """GBNF with a `root` rule, for llama.cpp and XGrammar alike."""
        grammar = Grammar()
        return grammar.build(grammar.add(self))

    @cached_property
    def loosened(self) -> dict[str, Any]:
        """A JSON Schema within the subset that Chrome's constraint engine takes."""
        from .loosen import loosen

        return loosen(self.node)

    @cached_property
    def signature(self) -> str:
        """A short type, in the manner of TypeScript, for a prompt."""
        from .signature import signature

        return signature(self.node)

    def problems(self, value: Any) -> list[Problem]:
        """The first ways in which a JSON value breaks the original schema; none if it is valid."""
        from .validate import problems

        return problems(self._document, value)


_compile = lru_cache(maxsize=512)(Schema)


def compile_schema(schema: Any, where: str) -> Schema:
    """`where` names the schema's owner in errors: "tool 'lookup'"."""
    with blaming(where):
        return _compile(schema_text(schema))


@contextmanager
def blaming(where: str) -> Iterator[None]:
    try:
        yield
    except SchemaError as error:
        raise TabsideError(error.code, f"The schema of {where} cannot be used: {error}.") from None
