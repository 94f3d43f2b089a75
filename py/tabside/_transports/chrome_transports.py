"""`experimental_chrome`, `experimental_chrome_tools` and the report on what the latter can do here."""

from __future__ import annotations

from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import partial
from typing import Any

from .._checks import ANY, FUNCTION, RECORD, TEXT, Spell, instance, integer, one_of, read_record
from .._engine.protocol import Engine
from .._errors import TabsideError
from .._json import copy_json
from .._media import read_media_policy
from .._options import Options
from .._port.peer import Port
from .._signal import Signal
from .._tools import NO_ARGUMENTS, settled
from .ag_ui import Run
from .chrome import ChromeEngine, WarmChromeEngine
from .chrome_format import LANGUAGES, session_options
from .chrome_sessions import ChromeSettings, availability
from .local import LocalTransport, called_tools, refuse_tools

_SHARED = {"output_language": TEXT, "events": RECORD, "create_session": instance(int, "a function")}
_TEXT = _SHARED | {"media": ANY, "transform_request": FUNCTION}
_TOOLS = _SHARED | {
    "schema_finalization": one_of("after-tool-planning"),
    "timeout_ms": integer(1, 1_200_000),
    "tool_phase": FUNCTION,
}
_EVENTS = dict.fromkeys(("download_required", "download_progress", "session_state", "availability"), FUNCTION)
_TOOL_CODES = dict.fromkeys(("INVALID_MESSAGE", "TOOL_CALL_INVALID", "TOOL_PHASE_VIOLATION"), "FEATURE_UNSUPPORTED")


def experimental_chrome(port: Port, given: Any, spell: Spell = str) -> LocalTransport:
    """`create_session` is a handle. `transform_request` takes the run and gives a native prompt or a handle to one."""
    options = read_record(given, _TEXT, spell)
    settings = _settings(options, spell)
    media = read_media_policy(options["media"], spell) if "media" in options else None
    transform = options.get("transform_request")
    if media and transform:
        raise TabsideError("FEATURE_UNSUPPORTED", f"'media' cannot be combined with '{spell('transform_request')}'.")
    if media:
        settings = replace(settings, input_languages=media.input_languages)
    return LocalTransport(
        "experimental_chrome",
        port,
        partial(_open, port, settings, transform),
        admit=partial(refuse_tools, name="experimental_chrome"),
        options=Options(media=media),
        checks_answer=transform is None,
        load=None if transform else partial(WarmChromeEngine.load, port, settings),
    )


def experimental_chrome_tools(port: Port, given: Any, spell: Spell = str) -> LocalTransport:
    options = read_record(given, _TOOLS, spell)
    settings = replace(_settings(options, spell), native_tools=True)

    def admit(run: Run) -> None:
        if run.output and "schema_finalization" not in options:
            opt_in = f"{spell('schema_finalization')}: 'after-tool-planning'"
            raise TabsideError("FEATURE_UNSUPPORTED", f"A schema or UI on this transport needs {opt_in}.")
        for tool in run.tools:
            _check_declaration(tool.name, tool.schema.original)
        if missing := called_tools(run) - {tool.name for tool in run.tools}:
            raise TabsideError(
                "FEATURE_UNSUPPORTED", f"Chrome cannot replay a call of the undeclared '{min(missing)}'."
            )

    return LocalTransport(
        "experimental_chrome_tools",
        port,
        partial(_open, port, settings, None),
        admit=admit,
        options=Options(tool_phase=options.get("tool_phase")),
        codes=_TOOL_CODES,
        timeout_ms=options.get("timeout_ms", 180_000),
        load=partial(WarmChromeEngine.load, port, settings),
    )


async def detect_chrome_tools_capabilities(port: Port, given: Any, tools: Any, spell: Spell = str) -> dict[str, Any]:
    """Evidence, as JSON in JavaScript's spelling. Nothing is downloaded and no model runs."""
    options = read_record(given, _TOOLS, spell)
    language = _settings(options, spell).output_language
    if not (isinstance(tools, (list, tuple)) and all(isinstance(tool, Mapping) and "name" in tool for tool in tools)):
        raise TabsideError("INVALID_TOOL", "The tools must be a list of { name, description, inputSchema }.")
    declared = [
        {
            "name": t["name"],
            "description": t.get("description"),
            "parameters": t.get(spell("input_schema"), NO_ARGUMENTS),
        }
        for t in tools
    ]
    for tool in declared:
        _check_declaration(tool["name"], tool["parameters"])
    exact = copy_json(session_options(language, [language], [], declared), "tools")
    report: dict[str, Any] = await port.call("chrome.describe")
    status = await availability(port, exact)
    problems = {
        "PROMPT_API_MISSING": status == "missing",
        "FEATURE_UNSUPPORTED": not all(report["nativeInterface"].values()),
        "MODEL_UNAVAILABLE": status in ("unavailable", "unknown"),
    }
    reason = next((code for code, found in problems.items() if found), None)
    finalizes = "schema_finalization" in options
    return report | {
        "model": {"availability": "unknown" if status == "missing" else status},
        "options": exact,
        "adapter": {
            "supported": reason is None,
            "reason": reason,
            "structuredOutput": finalizes,
            "schemaFinalization": options.get("schema_finalization"),
            "ui": finalizes,
            "media": False,
        },
        "inference": "unknown",
    }


def _settings(options: dict[str, Any], spell: Spell) -> ChromeSettings:
    language = options.get("output_language", "en")
    if language not in LANGUAGES:
        raise TabsideError("FEATURE_UNSUPPORTED", f"Chrome writes {', '.join(LANGUAGES)}, but not '{language}'.")
    events = read_record(options.get("events", {}), _EVENTS, spell, "events")
    return ChromeSettings(language, (language,), events=events, create_session=options.get("create_session"))


def _check_declaration(name: str, schema: Any) -> None:
    if not (isinstance(schema, Mapping) and schema.get("type") == "object"):
        raise TabsideError("FEATURE_UNSUPPORTED", f"Chrome needs the arguments of '{name}' to be of type 'object'.")


@asynccontextmanager
async def _open(
    port: Port,
    settings: ChromeSettings,
    transform: Callable[[Any], Any] | None,
    run: Run,
    on_created: Callable[[], None],
    signal: Signal,
) -> AsyncIterator[Engine]:
    if transform:
        # Wrapped if empty, so that it is refused as a prompt rather than taken for none.
        settings = replace(settings, custom=await signal.race(settled(transform(run.given))) or {"messages": None})
    engine = ChromeEngine(port, settings, on_created)
    try:
        yield engine
    finally:
        await engine.close()
