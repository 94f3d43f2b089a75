# ruff: noqa: E402, F704
from dataclasses import dataclass
from urllib.parse import urljoin

import pyodide_js
from pyscript import document, fetch, when

# With Pyodide from its CDN, `packages` in PyScript's config can do this instead.
site = urljoin(document.baseURI, "..")
await pyodide_js.loadPackage(f"{site}dist/wheels/micropip-0.11.1-py3-none-any.whl")
import micropip

await micropip.install("tabside-browser", index_urls=f"{site}dist/wheels")
import tabside

READINGS = {"oslo": 4, "cairo": 31, "lima": 19}


def temperature(city: str) -> int:
    """The temperature in a city now, in degrees Celsius."""
    return READINGS[city.lower()]


@dataclass
class Weather:
    city: str
    celsius: int


def show(name, text):
    document.getElementById(name).textContent = text


def show_progress(progress):
    show("status", f"Loading the model… {progress.fraction or 0:.0%}")


def show_call(event):
    outcome = event.output if event.type == "tool_result" else repr(event.error)
    document.getElementById("calls").textContent += f"{event.call.name}({event.call.arguments['city']!r}) → {outcome}\n"


async def load():
    """The model that `npm start` serves, or else the best that this device offers."""
    listed = (await fetch(f"{site}models/index.json").json())["models"]
    source = urljoin(f"{site}models/", listed[0]["url"]) if listed else None
    tabside.configure(assets_url=f"{site}dist/")
    return await tabside.load_language_model(source, on_progress=show_progress)


model = None
button = document.getElementById("ask")


@when("submit", "#form")
async def ask(_event):
    global model
    button.disabled = True
    show("calls", "")
    show("answer", "")
    try:
        model = model or await load()
        show("status", "Thinking…")
        result = await model.generate(
            document.getElementById("question").value,
            tools=[temperature],
            tool_choice="required",
            structured_output=Weather,
            temperature=0,
            max_rounds=4,
            max_tokens_per_round=64,
            on_tool_result=show_call,
            on_tool_error=show_call,
            on_partial=lambda value: show("answer", str(value)),
        )
        show("answer", repr(result.output))
        show("status", f"Stopped: {result.stop_reason}, after {result.duration_ms / 1000:.1f} s on {model.info.engine}")
    except tabside.TabsideError as error:
        show("status", str(error))
    finally:
        button.disabled = False


button.disabled = False
show("status", "Ready. The model loads at the first question.")
