"""What `tabside/ai-sdk` needs beyond the model API."""

from __future__ import annotations

from typing import Any

from .._loop.operation import turn_request
from .._port.casing import camel, to_js
from .._port.peer import Context
from .._turn import warnings_for
from . import Service
from .options import page_options


async def warnings(service: Service, value: Any, context: Context) -> Any:
    """The warnings that `generate` gives at its end. The SDK takes them only at the start of a stream."""
    request = turn_request([], page_options(service, value["options"]))
    return to_js(warnings_for(service.find(value["model"]).engine.info, request, camel))


METHODS = {"warnings": warnings}
