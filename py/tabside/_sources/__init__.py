"""Which engine loads which files, for a source as users give it."""

from __future__ import annotations

import re

from .._errors import TabsideError
from .._port.peer import Port
from .._signal import Signal
from .address import from_address
from .options import Choice, LoadOptions, Verdict, choice_of

__all__ = ["Choice", "LoadOptions", "Verdict", "resolve"]

_ADDRESS = re.compile(r"^(https?:|blob:|\.{0,2}/)|(\.gguf|/)([?#].*)?$", re.IGNORECASE)


async def resolve(port: Port, options: LoadOptions, signal: Signal | None = None) -> Choice:
    """Downloads no weights. At most it asks the host about the device, or for a folder's manifest."""
    source = options.source and options.source.strip()
    if options.engine == "chrome":
        if source is not None or options.file is not None:
            raise TabsideError("INVALID_OPTION", "Chrome runs only its own model, so it takes no source.")
        return choice_of("chrome", options)
    if options.file is not None:
        return choice_of("wllama", options, object=options.file)
    if source and _ADDRESS.search(source):
        return await from_address(port, source, options, signal)

    from .choose import from_name

    return await from_name(port, source, options)
