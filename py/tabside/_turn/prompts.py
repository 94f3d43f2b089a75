"""What tabside itself says to a model. The guided route has its own wording, in `guided/`."""

from __future__ import annotations

from collections.abc import Sequence

from .._engine.protocol import ChatMessage
from .._json import to_text
from .._tools import Choice, Output, Tool

WHICH_TOOL = "Which tool do you need next? Give its name in double quotes."
ANSWER = "Now answer."
ANSWER_IN_JSON = "Answer in JSON."
_CORRECTION = "That answer is not valid. "


def replay(chat: list[ChatMessage]) -> list[ChatMessage]:
    """Tool history as plain assistant and user text, for a model that has no syntax of its own for it."""
    plain: list[ChatMessage] = []
    for message in chat:
        if message["role"] == "tool":
            tell(plain, result(message))
        elif "tool_calls" in message:
            calls = [f"{call['name']}({to_text(call['arguments'])})" for call in message["tool_calls"]]
            plain.append({"role": "assistant", "content": "\n".join(filter(None, [message["content"], *calls]))})
        else:
            plain.append(message)
    return plain


def tell(chat: list[ChatMessage], text: str, *, first: bool = False) -> None:
    """Say something as the user. Some templates insist that roles alternate, so it joins a last user message."""
    if not chat or chat[-1]["role"] != "user":
        chat.append({"role": "user", "content": text})
        return
    content = chat[-1]["content"]
    text = text + "\n\n" if first else "\n\n" + text
    addition = text if isinstance(content, str) else [{"type": "text", "text": text}]
    chat[-1] = {"role": "user", "content": addition + content if first else content + addition}


def told(chat: list[ChatMessage], text: str) -> list[ChatMessage]:
    chat = list(chat)
    tell(chat, text)
    return chat


def with_system(chat: list[ChatMessage], *additions: str) -> list[ChatMessage]:
    """What holds for the whole conversation goes first, where it is processed once."""
    own = [message["content"] for message in chat[:1] if message["role"] == "system"]
    system = "\n\n".join(filter(None, [*own, *additions]))
    return [{"role": "system", "content": system}, *chat[len(own) :]] if system else chat


def result(message: ChatMessage) -> str:
    return f"{message['name']} {'failed' if message['is_error'] else 'returned'}: {message['content']}"


def next_tool(none: str) -> str:
    """The way out comes first, and is a word. Offered it last, or as null, a small model calls a tool for "Hello"."""
    return f'Say "{none}" if no tool does what I ask, or if you have its result. Otherwise give the name of the tool.'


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
    return f"{_CORRECTION}{problem}\nAnswer again, with valid JSON only."


def is_correction(text: str) -> bool:
    return text.startswith(_CORRECTION)
