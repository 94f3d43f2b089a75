"""One job of the overhead suite through each Python interface. The suite runs this file's text in Pyodide.

An interface sets itself up and gives the function that is timed, which returns the answer.
"""

import base64
import json
import time

import tabside
from tabside._engine_api import Engine, read_config
from tabside.testing import scripted_model

current = {}


async def take(job):
    """Takes the job that later calls of `once` run."""
    from pyodide.http import pyfetch

    current.clear()
    current.update(job, content=job["request"])
    if "picture" in job:
        current["bytes"] = await (await pyfetch(job["picture"])).bytes()
        part = {"type": "image", "source": {"type": "data", "value": base64.b64encode(current["bytes"]).decode()}}
        current["content"] = [*[part] * job["images"], {"type": "text", "text": job["request"]}]


def options_of(job):
    options = {}
    if "tools" in job:
        options["tools"] = [
            tabside.define_tool(tool["name"], tool["schema"], description=tool["description"], execute=job["execute"])
            for tool in job["tools"]
        ]
    if "schema" in job:
        options["structured_output"] = job["schema"]
    if "uiSchema" in job:
        options["components"] = [tabside.expose_component(name="Status", props={"value": str})]
    if "picture" in job:
        options["media"] = {"images": {}, "resolve": lambda part: base64.b64decode(part["source"]["value"])}
    return options


async def python(model, job):
    messages = [*job["history"], {"role": "user", "content": job["content"]}]

    async def run():
        if job["action"] == "count":
            return await model.count_input_tokens(messages)
        async with model.generate_stream(messages, **options_of(job)) as stream:
            async for _ in stream:
                pass
            result = await stream.result()
        return result.output if "schema" in job or "uiSchema" in job else result.text

    return run


async def python_chat(model, job):
    chat = tabside.create_chat(model, **options_of(job))
    if "saved" in job and job["action"] != "restore":
        await chat.restore(job["saved"])

    async def run():
        await (chat.restore(job["saved"]) if job["action"] == "restore" else chat.send(job["content"]))
        return chat.messages[-1]["content"]

    return run


async def engine_api(model, job):
    """Only Python can give this API a scripted model, and only through its private loader."""

    async def load(*_):
        return model._core

    engine = Engine(read_config(tabside.smollm2_360m), load)
    await engine.ensure_ready()
    messages = [{"role": one["role"], "text": one["content"]} for one in job["history"]]
    messages.append({"role": "user", "text": job["request"]})
    if "picture" in job:
        messages[-1]["media"] = [{"kind": "image", "data": job["bytes"], "mime_type": "image/png"}] * job["images"]
    declared = [
        {"name": tool["name"], "description": tool["description"], "parameters": tool["schema"]}
        for tool in job.get("tools", ())
    ]
    options = {"max_new_tokens": 10_000, "tools": [{"type": "function", "function": tool} for tool in declared]}

    async def run():
        events = [event async for event in engine.generate(messages, **options)]
        if events[-1].kind == "error":
            raise RuntimeError(events[-1].message)
        if call := next((event for event in events if event.kind == "tool_call"), None):
            messages.append({"role": "assistant", "text": f"{call.name}({json.dumps(call.args)})"})
            messages.append({"role": "user", "text": json.dumps(job["execute"](call.args))})
            del options["tools"]  # this API has no role for a result, which would pass for a new request
            return await run()
        return "".join(event.text for event in events if event.kind == "token")

    return run


INTERFACES = {"python": python, "python_chat": python_chat, "engine_api": engine_api}


async def once(name):
    calls = []

    def execute(given):
        calls.append(given)
        return {"celsius": 4}

    replies = [one if isinstance(one, str) else {"tool_calls": one["toolCalls"]} for one in current["replies"]]
    settings = {key.replace("chatTemplate", "chat_template"): value for key, value in current["model"].items()}
    async with scripted_model(["warm-up"] * (name == "engine_api") + replies, **settings) as model:
        run = await INTERFACES[name](model, current | {"execute": execute})
        start = time.perf_counter()
        answer = await run()
        return {"ms": (time.perf_counter() - start) * 1000, "answer": answer, "calls": calls}
