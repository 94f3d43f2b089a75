"""Tools on a model that was trained for them: through the engine's typed calls, or its template's envelopes."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from .._engine.protocol import ChatMessage, EngineInfo
from .._json import to_text
from .._schema import Grammar
from .._schema.gbnf import text_without
from .._tools import Tool
from . import prompts
from .gate import CallGate
from .history import lower
from .profiles import profile_of
from .request import TurnRequest
from .splitters import Tags, read_envelope
from .steps import Steps


def is_native(info: EngineInfo, request: TurnRequest) -> bool:
    """Native syntax takes only objects as arguments."""
    able = info.can("tools") or profile_of(info).envelope is not None
    objects = all(
        isinstance(t.schema.original, dict) and t.schema.original.get("type") == "object" for t in request.tools
    )
    return able and objects and bool(request.tools)


async def native_turn(steps: Steps, gate: CallGate) -> None:
    """Emit tool calls or the answer."""
    request, choice = steps.request, steps.request.choice
    chat = lower(request.messages)
    envelope = None if steps.info.can("tools") else steps.profile.envelope
    tools = _declare(request.callable_tools or _referenced(request.tools, chat))

    if choice.mode == "required":
        if envelope and steps.info.can("grammar") and steps.info.can("prefix"):
            await _forced_call(steps, chat, envelope, tools)
        else:
            await steps.write(
                _told(chat, prompts.choice_instruction(choice)), show=False, tools=tools, envelope=envelope
            )
        return

    instructions = [prompts.choice_instruction(choice)] if choice.mode == "none" and (tools or choice.is_phase) else []
    if request.output is None:
        # Told not to call a tool, a small model still may.
        is_barred = choice.mode == "none" and steps.info.can("grammar")
        grammar = text_without(envelope.open) if envelope and is_barred else None
        await steps.write(_told(chat, *instructions), tools=tools, envelope=envelope, grammar=grammar)
        return
    if choice.mode == "auto":
        plan = await steps.write(chat, show=False, tools=tools, envelope=envelope)
        if gate.calls:
            return
        chat = [*chat, {"role": "assistant", "content": plan}]
    gate.close()
    asked = _told(chat, *instructions, prompts.output_instruction(request.output))
    await steps.ask(asked, schema=request.output.schema, show=True, tools=tools)


async def _forced_call(
    steps: Steps, chat: list[ChatMessage], envelope: Tags, tools: list[dict[str, Any]] | None
) -> None:
    grammar = Grammar()
    # The line's end is in one token with `"}}`. A model that is denied that token runs on inside its last string.
    end = Grammar.literal("}\n")
    options = [
        " ".join([Grammar.literal(f'{{"name": {to_text(tool.name)}, "arguments": '), grammar.add(tool.schema), end])
        for tool in steps.request.callable_tools
    ]
    reply = await steps.ask(chat, grammar=grammar.build(" | ".join(options)), prefix=envelope.open + "\n", tools=tools)
    steps.emit(read_envelope(reply.text))


def _told(chat: list[ChatMessage], *instructions: str) -> list[ChatMessage]:
    """The history is left as it is, and the private instruction follows it."""
    return [*chat, {"role": "user", "content": "\n".join(instructions)}] if instructions else chat


def _referenced(tools: tuple[Tool, ...], chat: list[ChatMessage]) -> list[Tool]:
    """Typed history cannot be replayed without the declarations that it refers to."""
    called = {call["name"] for message in chat for call in message.get("tool_calls", ())}
    return [tool for tool in tools if tool.name in called]


def _declare(tools: Iterable[Tool]) -> list[dict[str, Any]] | None:
    return [{"name": t.name, "description": t.description, "parameters": t.schema.original} for t in tools] or None
