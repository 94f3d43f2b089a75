"""Tools and schemas on a model with no tool syntax of its own: short prompts, and answers of fixed form."""

from __future__ import annotations

from .._engine.protocol import ChatMessage, RawCall
from .._json import to_text
from .._schema import compile_schema
from .._tools import Tool
from . import prompts
from .history import lower
from .steps import Steps


async def constrained_turn(steps: Steps) -> None:
    """Emit one tool call, or the answer."""
    request = steps.request
    chat = prompts.replay(lower(request.messages))
    if tool := await _choose(steps, chat):
        reply = await steps.ask(prompts.instruct(chat, prompts.arguments_instruction(tool)), schema=tool.schema)
        steps.emit(RawCall(tool.name, reply.text))
    elif request.output:
        asked = prompts.instruct(chat, prompts.output_instruction(request.output))
        await steps.ask(asked, schema=request.output.schema, show=True)
    else:
        await steps.write(chat)


async def _choose(steps: Steps, chat: list[ChatMessage]) -> Tool | None:
    tools = steps.request.callable_tools
    required = steps.request.choice.mode == "required"
    if not tools or (required and len(tools) == 1):
        return tools[0] if tools else None
    choices: dict[str | None, Tool | None] = {tool.name: tool for tool in tools}
    if not required:
        choices[None] = None
    question = (
        prompts.tool_list(tools) + "\nWhich tool is needed next?" + ("" if required else " Answer null for none.")
    )
    reply = await steps.ask(prompts.instruct(chat, question), schema=compile_schema({"enum": list(choices)}, "tools"))
    return {to_text(name): tool for name, tool in choices.items()}.get(reply.text.strip())
