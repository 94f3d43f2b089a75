"""Drives the core on CPython, on the scripted engine."""

from dataclasses import replace

from tabside._engine.scripted import ScriptedEngine
from tabside._messages import read_messages
from tabside._model import Model
from tabside._options import read_options
from tabside._schema import compile_schema
from tabside._signal import Signal
from tabside._tools import Output, Tool

HELLO = [{"role": "user", "content": "Hello"}]
NUMBER = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"], "additionalProperties": False}


class Rig:
    def __init__(self, *script, info=None, **settings):
        self.engine = ScriptedEngine(script[0] if len(script) == 1 and callable(script[0]) else script, **settings)
        self.engine.info = replace(self.engine.info, **info or {})
        self.model = Model(self.engine)
        self.requests = self.engine.requests
        self.events = []
        self.signal = Signal()

    async def generate(self, messages=HELLO, *, listen=None, signal=None, **options):
        def emit(event):
            self.events.append(event)
            if listen:
                listen(event)

        return await self.model.generate(read_messages(messages), read_options(options), emit, signal or self.signal)

    def cancel_on(self, kind):
        return lambda event: event.type == kind and self.signal.set()

    def types(self, prefix=""):
        return [event.type for event in self.events if event.type.startswith(prefix)]

    def streamed(self, kind="text"):
        return "".join(event.text for event in self.events if event.type == kind)


def tool(name, execute=None, schema=NUMBER, validate=None):
    return Tool(name, f"The {name} tool.", compile_schema(schema, name), execute, validate)


def output(schema=NUMBER, **settings):
    return Output(compile_schema(schema, "output"), **settings)


def calls(*made, **rest):
    """A reply that calls tools: each is a name, or a name and its arguments."""
    pairs = [(call, {"n": 1}) if isinstance(call, str) else call for call in made]
    return {"tool_calls": [{"name": name, "arguments": arguments} for name, arguments in pairs], **rest}


def statuses(result):
    return [message["status"] for message in result.new_messages if message["role"] == "tool"]
