"""A run with tools, media and a schema on CPython, through the real port, with a host that keeps accounts."""

import asyncio
import itertools

from tabside._errors import TabsideError
from tabside._loading import load_model
from tabside._media import ResolvedMedia
from tabside._messages import read_messages
from tabside._options import read_options
from tabside._port.peer import Peer
from tabside._signal import Signal
from tabside._sources import LoadOptions
from tests.support.core import output, tool
from tests.support.media_files import image

PICTURE = image()
PHOTO = {"type": "image", "source": {"type": "url", "value": "/photo.png"}}
QUESTION = [{"role": "user", "content": [PHOTO, PHOTO, {"type": "text", "text": "Count."}]}]
CAPABILITIES = {"native": ["tools", "image"], "constrained": ["schema", "image"]}
"""Between them, these take both routes through a turn."""


async def ticks(count):
    for _ in range(count):
        await asyncio.sleep(0)


def _reply(request):
    """A model that calls `find` until it has seen a result, whatever came before, and then answers."""
    used = "FOUND" in str(request["messages"])
    if "enum" in request.get("schema", {}):
        return ['"none"' if used else '"find"']
    if "tools" in request and not used:
        return ["Looking.", *[{"type": "toolCall", "id": "", "name": "find", "arguments": '{"n": 1}'}] * 2]
    return ['{"n"', ": 7}"]


class Host:
    """Stands in for worker/host.ts. Every frame takes one turn of the event loop."""

    def __init__(self, route):
        later = asyncio.get_running_loop().call_soon
        self.port = Peer(lambda *frame: later(self._peer.receive, *frame), None)
        self._peer = Peer(lambda *frame: later(self.port.receive, *frame), self._serve)
        self._info = {"engine": "fake", "model": "fake", "capabilities": CAPABILITIES[route]}
        self._handles = itertools.count(1)
        self.blobs, self.engines, self.mistakes = {}, {}, []

    def crash(self):
        self.engines = dict.fromkeys(self.engines, "ENGINE_CRASHED")

    @property
    def calls_in_flight(self):
        return len(self.port._waiting) + len(self._peer._serving)

    async def load(self, on_progress=lambda _: None, signal=None):
        options = LoadOptions(source="/model.gguf", base_url="http://localhost/")
        return (await load_model(self.port, options, on_progress, signal or Signal())).model

    async def _serve(self, method, value, context):
        if method == "blob.put":
            self.blobs[handle := next(self._handles)] = value
            return handle
        if method == "blob.read":
            return self.blobs[value["handle"]]
        if method in ("object.release", "engine.close"):
            table, handle = (self.blobs, value) if method == "object.release" else (self.engines, value["id"])
            if handle not in table:
                self.mistakes.append(f"{method} twice")
            table.pop(handle, None)
            return None
        if method == "engine.load":
            context.emit({"phase": "init"})
            await ticks(1)
            if context.signal.is_set():
                raise TabsideError("MODEL_UNLOADED", "It was abandoned.")
            self.engines[handle := next(self._handles)] = None
            return {"id": handle, "info": self._info | {"sampling": [], "controlTokens": []}}
        for chunk in _reply(value["request"]):
            await ticks(1)
            if code := self.engines.get(value["id"], "MODEL_UNLOADED"):
                raise TabsideError(code, "The engine is gone.")
            if not context.signal.is_set():
                context.emit({"type": "text", "text": chunk} if isinstance(chunk, str) else chunk)
        return {"reason": "cancelled" if context.signal.is_set() else "stop"}


class Run:
    """One generation. `on_callback` runs at the start of each of the application's own functions."""

    def __init__(self, model, messages=QUESTION, on_callback=lambda: None):
        self.signal, self.events, self.disposals = Signal(), [], []

        def slow(function):
            async def call(*arguments):
                on_callback()
                await ticks(1)
                return function(*arguments)

            return call

        def resolve(_):
            self.disposals.append(0)
            index = len(self.disposals) - 1
            return ResolvedMedia(PICTURE, dispose=lambda: self.disposals.__setitem__(index, self.disposals[index] + 1))

        def listen(event):
            self.events.append(event)
            on_callback()

        options = {
            "tools": [tool("find", slow(lambda *_: "FOUND"), validate=slow(dict))],
            "structured_output": output(validate=slow(dict)),
            "media": {"images": {}, "resolve": slow(resolve)},
            "stop_when": slow(lambda _: False),
        }
        work = model.generate(read_messages(messages), read_options(options), listen, self.signal)
        self.task = asyncio.ensure_future(work)
