"""All that tabside itself says to a model."""

from __future__ import annotations

from collections.abc import Sequence

from .._engine.protocol import ChatMessage
from .._json import to_text
from .._tools import Choice, Output, Tool


def replay(chat: list[ChatMessage]) -> list[ChatMessage]:
    """Tool history as plain assistant and user text, for a model that has no syntax of its own for it."""
    plain: list[ChatMessage] = []
    for message in chat:
        if message["role"] == "tool":
            outcome = "failed" if message["is_error"] else "returned"
            plain.append({"role": "user", "content": f"{message['name']} {outcome}: {message['content']}"})
        elif "tool_calls" in message:
            calls = [f"{call['name']}({to_text(call['arguments'])})" for call in message["tool_calls"]]
            plain.append({"role": "assistant", "content": "\n".join(filter(None, [message["content"], *calls]))})
        else:
            plain.append(message)
    return plain


def instruct(chat: list[ChatMessage], instruction: str) -> list[ChatMessage]:
    """Add a private instruction. Some templates insist that roles alternate, so it joins a last user message."""
    last = chat[-1] if chat else None
    if last is None or last["role"] != "user":
        return [*chat, {"role": "user", "content": instruction}]
    addition = "\n\n" + instruction
    content = last["content"] + (addition if isinstance(last["content"], str) else [{"type": "text", "text": addition}])
    return [*chat[:-1], {"role": "user", "content": content}]


def tool_list(tools: Sequence[Tool]) -> str:
    return "Tools:\n" + "\n".join(f"- {tool.name}: {tool.description}" for tool in tools)


def arguments_instruction(tool: Tool) -> str:
    return f"Write the arguments of {tool.name} ({tool.description}) as JSON:\n{tool.schema.signature}"


def output_instruction(output: Output) -> str:
    return f"Answer in JSON:\n{output.schema.signature}"


def choice_instruction(choice: Choice) -> str:
    """For a model with tool syntax of its own, when the application has decided for it."""
    if choice.mode == "none":
        return "Give your final answer now. Do not call a tool."
    return f"Call the tool {choice.name} now, exactly once." if choice.name else "Call a tool now."


def correction(problem: str) -> str:
    return f"That answer is not valid. {problem}\nAnswer again, with valid JSON only."
