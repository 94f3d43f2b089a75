"""A scripted model that takes the guided route."""

import math
from dataclasses import replace

from tabside._schema import compile_schema
from tabside._tools import Tool

from .core import Rig

TEXT, NUMBER = {"type": "string"}, {"type": "integer"}


def declare(name, description, result="ok", optional=(), **properties):
    schema = {"type": "object", "properties": properties, "required": [it for it in properties if it not in optional]}
    return Tool(name, description, compile_schema(schema, name), lambda *_: result)


def guided(*replies, capabilities=("grammar", "prefix"), guess=None):
    rig = Rig(*replies, capabilities=[*capabilities, *["score", "limit"] * bool(guess)], info={"model": "SmolLM2"})
    stream = rig.engine.stream

    async def scored(request, *rest):
        top = [(text, math.log(chance)) for text, chance in guess.items()] if request.top_tokens else None
        return replace(await stream(request, *rest), top_tokens=top)

    rig.engine.stream = scored
    return rig


def user(text):
    return [{"role": "user", "content": text}]


async def calls_for(rig, text, *tools, **options):
    result = await rig.generate(user(text) if isinstance(text, str) else text, tools=tools, **options)
    return [(call.name, call.arguments) for call in result.tool_calls]
