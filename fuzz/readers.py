"""Fuzzes the readers of messages, options and saved chats, as the page reaches them, by damaging good input.

What is accepted must also run. With atheris installed: PYTHONPATH=py python fuzz/readers.py -max_total_time=30
"""

import asyncio
import copy
import json
import sys
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["tabside"]):
    from tabside import _chat, _media  # noqa: F401
    from tabside._engine.scripted import ScriptedEngine
    from tabside._errors import TabsideError
    from tabside._model import Model
    from tabside._port.peer import Context
    from tabside._service import Service, chat, model
    from tabside._signal import Signal

SAVED = json.loads((Path(__file__).parents[1] / "tests/core/saved_chat_v1.json").read_text())
MESSAGES = [
    {"role": "system", "content": "a"},
    {"role": "user", "content": [{"type": "text", "text": "a"}], "id": "u", "metadata": {}},
    {"role": "assistant", "content": [{"type": "toolCall", "id": "c", "name": "f", "arguments": {}}]},
    {"role": "tool", "callId": "c", "status": "failed", "error": {"message": "a"}},
]
OPTIONS = {
    "temperature": 0,
    "stopStrings": ["z"],
    "maxRounds": 2,
    "toolChoice": {"name": "f"},
    "tools": [{"name": "f", "description": "a", "inputSchema": {"type": "object"}}],
    "structuredOutput": {"schema": {"type": "object"}, "maxCorrectionAttempts": 1},
    "media": {"images": {"maxBytes": 9}, "inputLanguages": ["en"]},
}
NAMES = ["role", "content", "type", "text", "source", "value", "status", "output", "error", "name", "id", "toolCalls"]
VALUES = [None, True, 0, -1, 0.5, 1e300, "", "\ud83d", "\0", [], [None], {}, {"type": "image"}, *NAMES, *MESSAGES]
VALUES += ["user", "assistant", "tool", "image", "reasoning", "completed", "notExecuted", "running", "streaming"]


def damaged(source, good):
    root = [copy.deepcopy(good)]
    for _ in range(source.ConsumeIntInRange(0, 3)):
        parent, key = root, 0
        while isinstance(child := parent[key], (list, dict)) and child and source.ConsumeIntInRange(0, 4):
            parent, key = child, source.PickValueInList(list(child if isinstance(child, dict) else range(len(child))))
        if parent is not root and not source.ConsumeIntInRange(0, 3):
            del parent[key]
        else:
            key = source.PickValueInList(NAMES) if isinstance(parent, dict) and source.ConsumeBool() else key
            parent[key] = copy.deepcopy(source.PickValueInList(VALUES))
    return root[0]


def check(data):
    source, service = atheris.FuzzedDataProvider(data), Service(print)
    capabilities = source.PickValueInList([("tools", "image"), ("grammar",)])
    value = {"model": service.keep(Model(ScriptedEngine(lambda _: "{}", capabilities=capabilities)))}
    if source.ConsumeBool():
        method = source.PickValueInList([model.generate, model.count, model.prepare])
        value |= {"messages": damaged(source, MESSAGES), "options": damaged(source, OPTIONS)}
    else:
        method = source.PickValueInList([chat.restore, chat.reply, chat.prepare])
        saved = source.PickValueInList([json.dumps, copy.copy])(damaged(source, SAVED))
        value |= {"saved": saved, "options": {}, "propsChecks": {}, "gates": {}, "ask": None}
    try:
        json.dumps(LOOP.run_until_complete(method(service, value, Context(Signal(), json.dumps))), allow_nan=False)
    except TabsideError as error:
        assert error.code != "INTERNAL_ERROR"


LOOP = asyncio.new_event_loop()
atheris.Setup(sys.argv, check)
atheris.Fuzz()
