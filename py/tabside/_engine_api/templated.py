"""An engine whose prompts come from a preset's own `chat_template`."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from .._checks import show
from .._engine.protocol import Chunk, Engine, Finish, Request
from .._errors import TabsideError
from .._signal import Signal
from .._tools import settled


class TemplatedEngine:
    """The function sees messages whose control tokens are already broken, so only it can write a real one."""

    def __init__(self, engine: Engine, template: Callable[[list[dict[str, Any]]], Any]) -> None:
        self._engine = engine
        self._template = template
        # The function is given neither media nor tools, so tools go into the messages as on any untrained model.
        text_only = engine.info.capabilities - {"image", "audio"}
        self.info = replace(engine.info, capabilities=text_only, chat_template=None, reply_opening=None)

    async def stream(self, request: Request, emit: Callable[[Chunk], None], signal: Signal) -> Finish:
        return await self._engine.stream(await self._render(request), emit, signal)

    async def count(self, request: Request) -> int | None:
        return await self._engine.count(await self._render(request))

    async def prepare(self, request: Request, signal: Signal) -> None:
        await self._engine.prepare(await self._render(request), signal)

    async def release(self) -> None:
        await self._engine.release()

    async def close(self) -> None:
        await self._engine.close()

    async def _render(self, request: Request) -> Request:
        messages = [{"role": message["role"], "text": message["content"]} for message in request.messages]
        try:
            prompt = await settled(self._template(messages))
        except Exception as error:
            raise TabsideError("CALLBACK_FAILED", f"The preset's chat template failed: {error}") from error
        if not (isinstance(prompt, str) and prompt):
            raise TabsideError("CALLBACK_FAILED", f"A chat template must return the prompt, not {show(prompt)}.")
        return replace(request, messages=[{"role": "user", "content": prompt}])
