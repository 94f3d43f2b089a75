"""Carries out the scenarios' steps with the Python API, in stock Pyodide. in_javascript.js is its twin.

Steps and what they saw are spelt as in JavaScript.
"""

import asyncio
import base64
import re
from contextlib import aclosing

import js
import tabside

model = latest = None


def snake(options):
    return {re.sub("[A-Z]", lambda upper: "_" + upper[0].lower(), name): value for name, value in options.items()}


def camel(name):
    return re.sub("_(.)", lambda match: match[1].upper(), name)


async def load(step):
    global model
    if step["overEngine"]:
        model = await tabside.load_language_model(tabside.experimental_webllm(engine=js.engine))
    else:
        model = await tabside.load_language_model(step["source"], **snake(step["options"]))
    return {camel(name): getattr(model.info, name) for name in ("engine", "backend", "threads", "context_size")}


async def unload(_):
    await model.unload()


async def detect(_):
    return await tabside.detect_chrome_tools_capabilities()


async def media(_):
    """Media may be released after its run has ended."""
    return [latest["resolved"], latest["disposed"]]


def expose(component):
    children = component.get("children")
    children = list(map(expose, children)) if isinstance(children, list) else children
    return tabside.expose_component(**snake(component | {"children": children}))


class Run:
    """One step's options, what it saw, and the means to stop it at the moment that it names."""

    def __init__(self, step, stop):
        global latest
        self.step, self.stop = step, stop
        self.seen = latest = {"deltas": [], "partials": [], "calls": [], "phases": [], "resolved": 0, "disposed": 0}
        self.options = snake(step["options"])
        if step["phases"] is not None:
            self.options["tool_phase"] = self.phase
        if step["images"]:
            self.options["media"] = {"images": {}, "resolve": self.resolve}

    def reached(self, moment):
        if self.step["stop"] == moment:
            self.stop()

    def started(self):
        if self.step["stop"] == "start":
            asyncio.ensure_future(js.harness.engineAtWork()).add_done_callback(lambda _: self.stop())

    def phase(self, context):
        self.seen["phases"].append([[call.name, call.result.type] for call in context.completed_calls])
        left = self.step["phases"][len(context.completed_calls) :]
        return {"type": "tool", "name": left[0]} if left else {"type": "finalize"}

    def resolve(self, part):
        def dispose():
            self.seen["disposed"] += 1

        self.seen["resolved"] += 1
        self.reached("resolver")
        return tabside.ResolvedMedia(base64.b64decode(part["source"]["value"]), "image/png", dispose)

    def define(self, tool):
        async def execute(given):
            self.seen["calls"].append([tool["name"], given])
            self.reached("handler")
            await asyncio.sleep(0)
            if tool["denies"]:
                raise PermissionError(tool["denies"])
            return tool["returns"]

        return tabside.define_tool(tool["name"], tool["parameters"], description=tool["description"], execute=execute)


def spelt_for_python(message):
    if message["role"] != "user" or isinstance(message["content"], str):
        return message
    parts = [part | {"source": snake(part["source"])} if "source" in part else part for part in message["content"]]
    return message | {"content": parts}


async def generate(step):
    run = Run(step, lambda: stream.cancel())
    seen, options, messages = run.seen, run.options, list(map(spelt_for_python, step["messages"]))
    if step["tools"]:
        options["tools"] = list(map(run.define, step["tools"]))
    if step["schema"]:
        options["structured_output"] = step["schema"]
    if step["components"]:
        options["components"] = list(map(expose, step["components"]))
    try:
        if step["count"]:
            seen["counted"] = await model.count_input_tokens(messages, **options)
        stream = model.generate_stream(messages, **options)
        async for event in stream:
            if event.type == "round_start":
                seen["deltas"] = []
                run.started()
            elif event.type == "partial":
                seen["partials"].append(event.value)
            elif event.type == "text":
                seen["deltas"].append(event.text)
                run.reached("text")
        result = await stream.result()
    except tabside.TabsideError as error:
        return seen | {"ending": error.code, "message": str(error)}
    usage = {camel(name): count for name, count in vars(result.usage).items()}
    answer = {"text": result.text, "output": result.output, "newMessages": result.new_messages}
    return seen | answer | {"ending": camel(result.stop_reason), "usage": usage}


async def send(step):
    run = Run(step, lambda: task.cancel())
    seen, options, name, events = run.seen, run.options, step["transport"], []
    if name and "webllm" in name:
        options["engine"] = js.engine

    async def read():
        transport = getattr(tabside, name)(**options) if name else model.transport(**options)
        async with aclosing(transport.send(step["input"])) as stream:
            async for event in stream:
                events.append(event)
                if event["type"] == "RUN_STARTED":
                    run.started()
                elif event["type"] == "TEXT_MESSAGE_CONTENT":
                    if step["rival"] and "rival" not in seen:
                        seen["rival"] = await send(step["rival"])
                    run.reached("text")

    task = asyncio.ensure_future(read())
    try:
        await task
    except asyncio.CancelledError:
        return seen | {"events": events, "ending": "cancelled"}
    except tabside.TabsideError as error:
        return seen | {"events": events, "ending": error.code, "message": str(error)}
    return seen | {"events": events, "ending": "complete"}
