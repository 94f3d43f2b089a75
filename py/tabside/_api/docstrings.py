"""A tool's description and those of its parameters, from a docstring in the Google, NumPy or Sphinx style."""

from __future__ import annotations

import re
import textwrap

_PARAMETERS = "Args|Arguments|Parameters|Params|Keyword Args|Keyword Arguments"
_OTHERS = "Returns?|Yields?|Raises|Examples?"
_SECTION = re.compile(rf"^(?:({_PARAMETERS})|{_OTHERS})(?::|\n-{{3,}})[ \t]*$", re.MULTILINE | re.IGNORECASE)
_ENTRY = r"(.*(?:\n+[ \t]+.*)*)"
_GOOGLE = re.compile(rf"^(\w+)[ \t]*(?:\(.*?\))?:{_ENTRY}", re.MULTILINE)
_NUMPY = re.compile(r"^(\w+)(?:[ \t]*:.*)?((?:\n+[ \t]+.*)*)", re.MULTILINE)
_SPHINX = re.compile(rf"^:param (?:[^:\n]* )?(\w+):{_ENTRY}", re.MULTILINE)
_FIELD_LIST = re.compile(r"^:(?:param|type|returns?|rtype|raises)\b", re.MULTILINE)


def read_docstring(text: str) -> tuple[str, dict[str, str]]:
    entries = _SPHINX.findall(text)
    sections = list(_SECTION.finditer(text))
    ends = [section.start() for section in sections] + [len(text)]
    for section, end in zip(sections, ends[1:], strict=True):
        if section[1]:
            body = text[section.end() : end]
            if "-" in section[0]:
                entries += _NUMPY.findall(body)
            else:
                entries += _GOOGLE.findall(textwrap.dedent(re.split(r"\n\n(?=\S)", body)[0]))
    description = _FIELD_LIST.split(text[: ends[0]])[0]
    return " ".join(description.split()), {name: " ".join(note.split()) for name, note in entries}
