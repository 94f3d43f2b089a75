"""What to try when something that we chose, and the application did not, fails to start.

One load downloads one model at most: Chrome's needed no download, and the CPU gets the files that the GPU had.
"""

from __future__ import annotations

from dataclasses import replace

from .._errors import TabsideError
from .._port.peer import Port
from .choose import after_chrome
from .options import Choice, LoadOptions, Verdict

_DEVICE_FAULTS = ("ENGINE_CRASHED", "ENGINE_ERROR", "PLATFORM_UNSUPPORTED")


async def next_choice(port: Port, options: LoadOptions, failed: Choice, error: TabsideError) -> Choice | None:
    reason = f"it failed to start: {error.message}"
    if failed.engine == "chrome":
        return await after_chrome(port, options, reason) if options.engine == "auto" else None
    if error.code not in _DEVICE_FAULTS or options.backend == "webgpu" or not _suits_the_cpu(failed):
        return None
    if not await _may_have_used_the_gpu(port, failed):
        return None
    verdict = Verdict(failed.model or options.source or "The file", failed.engine, "webgpu", None, reason)
    return replace(failed, spec=failed.spec | {"backend": "wasm"}, passed_over=[*failed.passed_over, verdict])


def _suits_the_cpu(choice: Choice) -> bool:
    """With no dtype, Transformers.js would take other files there."""
    dtype = choice.spec.get("dtype", "")
    return choice.engine == "wllama" or (choice.engine == "transformers" and bool(dtype) and not dtype.endswith("16"))


async def _may_have_used_the_gpu(port: Port, choice: Choice) -> bool:
    backend: str = choice.spec.get("backend", "auto")
    if backend != "auto":
        return backend == "webgpu"
    gpu = (await port.call("device.probe"))["gpu"]
    return gpu is not None and not gpu["software"]
