"""The jobs of the overhead suite, as JSON that every interface reads. Scale 1 is the usual size."""

import json

from tabside._schema import Component, ui_schema
from tests.support.media_files import image

STRING = {"type": "string"}
GUIDED = {"chatTemplate": "You are a helpful AI assistant named SmolLM", "capabilities": ["grammar", "prefix"]}
IMAGES = 4
ANSWER = "It is cold."


def _object(**properties):
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def _job(feature, size, replies, expected, **rest):
    return {"feature": feature, "size": size, "replies": replies, "expected": expected, "action": "generate"} | {
        "model": {},
        "history": [],
        "request": "Go on.",
        **rest,
    }


def _text(scale):
    text = "word" * 200 * scale
    return _job("text", f"{200 * scale:,} tokens", [text], text)


def _history(scale):
    history = [
        {"role": ("user", "assistant")[at % 2], "content": f"This is message {at}, which is one sentence of talk."}
        for at in range(100 * scale)
    ]
    stamps = ({"id": f"m{at}", "role": one["role"], "createdAt": ""} for at, one in enumerate(history))
    saved = [
        stamp | {"status": "sent", "content": one["content"]}
        if one["role"] == "user"
        else stamp | {"status": "complete", "text": one["content"], "reasoning": "", "toolCalls": []}
        for stamp, one in zip(stamps, history, strict=True)
    ]
    size = f"{len(history):,} messages"
    return _job("chat turn", size, [ANSWER], ANSWER, history=history, saved={"version": 1, "messages": saved})


def _count(scale):
    job = _history(scale)
    texts = [*(one["content"] for one in job["history"]), job["request"]]
    return job | {"feature": "count", "action": "count", "expected": sum(1 + len(text) // 4 for text in texts)}


def _restore(scale):
    job = _history(scale)
    return job | {"feature": "chat restore", "action": "restore", "expected": job["history"][-1]["content"]}


def _tools(scale):
    tools = [
        {
            "name": f"read_ledger_{at}",
            "description": f"Reads an entry of ledger {at}.",
            "schema": _object(**{f"entry_{at}": STRING, "year": {"type": "integer"}}),
        }
        for at in range(10 * scale - 1)
    ]
    tools.append({"name": "get_weather", "description": "Get the weather in a city.", "schema": _object(city=STRING)})
    replies = [{"toolCalls": [{"name": "get_weather", "arguments": {"city": "Oslo"}}]}, ANSWER]
    return _job("tools", f"{len(tools)} tools", replies, ANSWER, tools=tools, request="What is the weather in Oslo?")


def _schema(scale):
    value = {"items": [{"name": f"Item {at}", "count": at} for at in range(20 * scale)]}
    schema = _object(items={"type": "array", "items": _object(name=STRING, count={"type": "integer"})})
    return _job("schema", f"{20 * scale} records", [json.dumps(value)], value, schema=schema)


def _ui(scale):
    value = {"ui": [{"Status": {"props": {"value": f"Reading {at}"}}} for at in range(20 * scale)]}
    schema = ui_schema([Component("Status", props={"value": STRING})])
    return _job("UI", f"{20 * scale} components", [json.dumps(value)], value, uiSchema=schema)


def picture(scale):
    """A PNG, of which IMAGES come to just under 2 MiB for each step of the scale."""
    return image(size=(1000, 174 * scale), compress_level=0)


def _media(scale):
    job = _job("media", f"{2 * scale} MiB", [ANSWER], ANSWER, model={"capabilities": ["image"]})
    return job | {"picture": f"/files/{scale}.png", "images": IMAGES}


def _guided(job, **changes):
    return job | {"feature": f"guided {job['feature']}", "model": GUIDED, **changes}


def _guided_tools(scale):
    return _guided(_tools(scale), replies=['(city="Oslo")', ANSWER])


def _guided_chat(scale):
    past = {key: value for key, value in _history(scale).items() if key in ("history", "saved", "size")}
    return _guided_tools(1) | past | {"feature": "guided tools in a chat"}


def _guided_schema(scale):
    return _guided(_schema(scale))


def _guided_ui(scale):
    job = _ui(scale)
    lines = (f'<Status value="{node["Status"]["props"]["value"]}" />\n' for node in job["expected"]["ui"])
    return _guided(job, replies=[f"{''.join(lines)}```"])


JOBS = (
    *(_text, _count, _history, _restore, _tools, _schema, _ui, _media),
    *(_guided_tools, _guided_chat, _guided_schema, _guided_ui),
)
