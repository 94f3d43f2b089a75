"""The core's stream parsers, over engine events.

They act on `token` events and pass the rest on. Text that they hold back comes out before `usage` or `error`.
"""

from __future__ import annotations

from collections.abc import AsyncGenerator, AsyncIterable, Callable, Iterable, Iterator, Sequence
from typing import Any, Literal, TypeVar

from .._checks import BOOLEAN, FUNCTION, TEXT, Check, Spell, one_of, read_record
from .._engine.protocol import RawCall
from .._errors import TabsideError
from .._messages import new_call_id
from .._tools import Rejected, parse_arguments
from .._turn.profiles import QWEN_ENVELOPE, THINK
from .._turn.splitters import EnvelopeSplitter, Tags, TagSplitter
from .events import CallEvent, EngineEvent, TokenEvent

TEXTS = Check(
    lambda value: isinstance(value, (list, tuple)) and all(isinstance(item, str) and item for item in value),
    "a list of strings that are not empty",
)
THINKING_CHECKS = {"open_tag": TEXT, "close_tag": TEXT, "implicit_open": BOOLEAN, "strip_tokens": TEXTS}

Other = TypeVar("Other")
Parser = Callable[[str | None], Iterable[EngineEvent]]
"""Takes the next text, or None at the end."""


def parse_tool_calls(
    source: AsyncIterable[EngineEvent],
    *,
    format: Literal["qwen"] = "qwen",
    generate_id: Callable[[], str] | None = None,
) -> AsyncGenerator[EngineEvent]:
    """Turn each `<tool_call>` envelope among the tokens into one `tool_call` event. Nothing is validated."""
    return transform(source, call_parser({"format": format, "generate_id": generate_id}))


def split_thinking(
    source: AsyncIterable[EngineEvent],
    *,
    open_tag: str = THINK.open,
    close_tag: str = THINK.close,
    implicit_open: bool = False,
    strip_tokens: Sequence[str] = (),
) -> AsyncGenerator[EngineEvent]:
    """Turn the tokens between the tags into `thinking` events. With `implicit_open`, the stream begins there."""
    options = {
        "open_tag": open_tag,
        "close_tag": close_tag,
        "implicit_open": implicit_open,
        "strip_tokens": strip_tokens,
    }
    return transform(source, thinking_parser(options))


def call_parser(given: Any, spell: Spell = str) -> Parser:
    new_id = read_record(given, {"format": one_of("qwen"), "generate_id": FUNCTION}, spell).get("generate_id", event_id)
    splitter = EnvelopeSplitter(QWEN_ENVELOPE)

    def parse(text: str | None) -> Iterator[EngineEvent]:
        for piece in splitter.flush() if text is None else splitter.feed(text):
            yield TokenEvent(piece) if isinstance(piece, str) else call_event(piece, new_id())

    return parse


def thinking_parser(given: Any, spell: Spell = str) -> Parser:
    options = read_record(given, THINKING_CHECKS, spell)
    tags = Tags(options.get("open_tag", THINK.open), options.get("close_tag", THINK.close))
    implicit = options.get("implicit_open", False)
    if not (tags.close and (tags.open or implicit)):
        problem = (
            f"'{spell('close_tag')}' cannot be empty, nor '{spell('open_tag')}' without '{spell('implicit_open')}'."
        )
        raise TabsideError("INVALID_OPTION", problem)
    splitter = TagSplitter(tags, inside=implicit, strip=options.get("strip_tokens", ()))
    # An engine writes the opening tag even where the template did, so a stream said to lack one may have it.
    start = "" if implicit and tags.open else None

    def parse(text: str | None) -> Iterator[EngineEvent]:
        nonlocal start
        ended, text = text is None, text or ""
        if start is not None:
            start += text
            if not ended and start != tags.open and tags.open.startswith(start):
                return
            text, start = start.removeprefix(tags.open), None
        for inside, piece, _ in (*splitter.feed(text), *(splitter.flush() if ended else ())):
            if piece:
                yield TokenEvent(piece, "thinking" if inside else "token")

    return parse


async def transform(source: AsyncIterable[Other], parse: Parser) -> AsyncGenerator[Other | EngineEvent]:
    """Closing the result closes the source, which stops a generation."""
    events = aiter(source)
    try:
        async for event in events:
            for result in step(parse, event):
                yield result
        for result in parse(None):
            yield result
    finally:
        if isinstance(events, AsyncGenerator):
            await events.aclose()


def step(parse: Parser, event: Any) -> list[Any]:
    if event.kind == "token":
        return list(parse(event.text))
    return [*(parse(None) if event.kind in ("usage", "error") else ()), event]


def call_event(call: RawCall, call_id: str) -> CallEvent:
    try:
        return CallEvent(call_id, call.name, parse_arguments(call.arguments) if call.name else {"_raw": call.arguments})
    except Rejected:
        return CallEvent(call_id, call.name, {"_raw": call.arguments})


def event_id() -> str:
    return f"tc_{new_call_id()[:8]}"
