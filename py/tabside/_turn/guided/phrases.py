"""Text that a draft should have copied from the request: whole names, in the right places."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import combinations

from ..._schema.nodes import Property
from .copying import Options, is_free_text
from .evidence import EXAMPLES, Evidence, notes, subject
from .source import LONGEST_COPY, MONTH_NUMBERS
from .words import ENDING, is_code, leaves, terms, words

_WORD = r"[^\s\"<\[\](),;:?!]{0,80}[^\s\"'<\[\](),;:?!.]"
_NAME_PART = r"(?:Inc\.|(?![A-Z]{3})[A-Z][^\W_]*(?![\w'\u2019-]))"
_PHRASE = re.compile(rf"{_WORD}(?: {_WORD}){{0,11}}")
_DOUBT = 3.0
"""A word of the request replaces the model's own if it is at most this much less likely, as a logarithm."""
_TAKES_CODE = terms("code symbol ticker abbreviation iso currency iana")
_WHEN = terms(" ".join(MONTH_NUMBERS) + " monday tuesday wednesday thursday friday saturday sunday today tomorrow")
_PERIODS = terms("seconds minutes hours days weeks")
_ORIGINS = frozenset(words("from source origin base start"))
_TARGETS = frozenset(words("to target destination end"))


def _texts(evidence: Evidence) -> list[tuple[Property, str]]:
    values = ((member, evidence.draft[member.name]) for member in evidence.members if is_free_text(member))
    return [(member, value) for member, value in values if isinstance(value, str)]


def _find(value: str, request: str) -> re.Match[str] | None:
    stem = re.escape(ENDING.sub("", value) if value.isalpha() and value.islower() else value)
    return re.search(rf"(?<!\w){stem}(?:e?s|e)?(?!\w)[#+]*", request, re.IGNORECASE) if value.strip() else None


def revise(evidence: Evidence) -> Options:
    return _whole_names(evidence) | _swapped(evidence)


def _whole_names(evidence: Evidence) -> Options:
    """Takes in the capitalised words beside a name, except those that say what the parameter is, or when."""
    options, request = {}, evidence.request
    for member, value in () if request.istitle() else _texts(evidence):
        found = None if is_code(value) else _find(value, request)
        if not found or not found[0][0].isupper() or found[0].rstrip("#+").lower() != value.lower():
            continue
        outside = subject(member) | evidence.own_words | evidence.terms_beside(member) | _WHEN
        name, (start, end) = found[0], found.span()
        while (more := re.compile(f" {_NAME_PART}").match(request, end)) and not terms(more[0]) <= outside:
            name, end = name + more[0], more.end()
        while (more := re.search(rf"(?<=\w ){_NAME_PART} $", request[:start][-40:])) and not terms(more[0]) <= outside:
            name, start = more[0] + name, start - len(more[0])
        options[member.name] = [name] * (name.lower() != value.lower())
    return options


def _swapped(evidence: Evidence) -> Options:
    """An origin follows "from" or its amount, and numbered parameters come in the request's order."""
    options: Options = {}
    request = evidence.request
    placed = [(member, value, found) for member, value in _texts(evidence) if (found := _find(value, request))]
    for (first, one, here), (second, other, there) in combinations(placed, 2):
        names = words(first.name), words(second.name)
        leads = [request[: found.start()][-12:].lower() for found in (here, there)]
        is_origin = [re.search(r"(?:\bfrom(?: the)?|\d) $", lead) is not None for lead in leads]
        if _ORIGINS.intersection(names[0]) and _TARGETS.intersection(names[1]):
            wrong = is_origin == [False, True]
        else:
            numbered = (first.name[-1], second.name[-1]) == ("1", "2") and names[0] == names[1]
            wrong = numbered and here.start() > there.start() and len(evidence.members) <= 3
        if wrong:
            options |= {first.name: [other], second.name: [one]}
    return options


def invented(evidence: Evidence) -> list[Property]:
    """Required text that the conversation lacks, unless it is prose, a code, or has the shape of an example."""

    def is_derived(member: Property, value: str) -> bool:
        is_prose = len(value.split()) > LONGEST_COPY and not terms(value) <= subject(member)
        has_shape = "/" in value or set(",_:") & set(value) & set(notes(member))
        return is_prose or bool(has_shape or subject(member) & _TAKES_CODE)

    def is_given(value: str) -> bool:
        is_abbreviation = len(value) <= 4 and value.isupper() and not _find(value, evidence.request)
        is_reworded = len(terms(value)) > 1 and terms(value) <= terms(evidence.request)
        return is_reworded or (evidence.conversation.states(value) and not is_abbreviation)

    return [it for it, value in _texts(evidence) if it.required and not is_given(value) and not is_derived(it, value)]


def echoes_tool(evidence: Evidence) -> bool:
    """Whether a required value that nobody gave is the example in its description, or a parameter's name."""
    names = {member.name for member in evidence.members}
    for member in evidence.members:
        examples = "".join(EXAMPLES.findall(notes(member)))
        texts = [it for _, it in leaves(evidence.draft[member.name]) if member.required and isinstance(it, str) and it]
        unasked = [it for it in texts if terms(it).isdisjoint(terms(evidence.request))]
        if any((it in examples or it in names) and not evidence.conversation.states(it) for it in unasked):
            return True
    return False


def openings(text: str) -> list[str]:
    """The phrases that a text starts with, up to its first stop. None ends in filler, or halfway through a name."""
    run = _PHRASE.match(text)
    parts = run[0].split(" ") if run else []
    is_name = [not part[0].islower() for part in parts] + [False]
    ends = [end for end, part in enumerate(parts, 1) if terms(part) or not part.isalpha()]
    return [" ".join(parts[:end]) for end in ends if not (is_name[end - 1] and is_name[end])]


def likely(member: Property, first_tokens: Sequence[tuple[str, float]], evidence: Evidence) -> list[str]:
    """Phrases of the request that begin as the model nearly did."""
    others = [str(it) for it in evidence.beside(member) if evidence.conversation.states(it)]
    taken = terms(" ".join([*others, member.name]))
    starts = [it for it in re.finditer(_WORD, evidence.request) if not terms(it[0]) <= taken]
    for token, score in first_tokens:
        if score < first_tokens[0][1] - _DOUBT:
            break
        for word in starts:
            if (len(token) > 2 or token.isdigit() or token == word[0]) and word[0].lower().startswith(token.lower()):
                return openings(evidence.request[word.start() :])
    return []


def repeats(member: Property, evidence: Evidence) -> bool:
    """Whether optional text only says again what the tool's name or a required argument says."""
    value = evidence.draft[member.name]
    required = [f"{it.name} {evidence.draft[it.name]}" for it in evidence.members if it.required]
    said = terms(" ".join(required)) | terms(evidence.name) | _PERIODS
    return isinstance(value, str) and bool(terms(value)) and terms(value) <= said
