"""`create_chat`. The rules themselves are in test_chat_rules.py."""

import asyncio
import json
from dataclasses import dataclass

import pytest

import tabside
from tabside.testing import scripted_model


@dataclass
class Mood:
    happy: bool


async def test_a_typed_chat_survives_saving():
    chat = tabside.create_chat(scripted_model(['{"happy": true}']), system="Judge.", structured_output=Mood)
    assert (await chat.send("Sun"))["content"] == Mood(True)
    again = tabside.create_chat(scripted_model(['{"happy": false}']), structured_output=Mood)
    await again.restore(json.dumps(chat.save()))
    assert again.messages[1]["content"] == Mood(True)
    await again.retry()
    assert [message["content"] for message in again.messages] == ["Sun", Mood(False)]


async def test_a_new_message_stops_the_reply_before_it():
    speaking = asyncio.Event()
    model = scripted_model([{"text": "Long", "hang": True}, "Short"])
    chat = tabside.create_chat(model, on_change=lambda messages: messages[-1].get("text") and speaking.set())
    first = asyncio.ensure_future(chat.send("One"))
    await speaking.wait()
    assert (await chat.send("Two"))["text"] == "Short"
    assert (await first)["status"] == "stopped"
    assert [message["status"] for message in chat.messages] == ["sent", "stopped", "sent", "complete"]


@pytest.mark.parametrize(("decision", "status", "paid"), [(True, "completed", [5]), ("Too much", "denied", [])])
async def test_a_guarded_tool_runs_only_when_approved(decision, status, paid):
    ran = []

    def pay(amount: int):
        ran.append(amount)

    async def approve(call):
        return call["arguments"] == {"amount": 5} and decision

    model = scripted_model([{"tool_calls": [{"name": "pay", "arguments": {"amount": 5}}]}, "Done"])
    chat = tabside.create_chat(model, tools=[pay], needs_approval={"pay": True}, approve=approve)
    await chat.send("Pay")
    assert (chat.messages[1]["toolCalls"][0]["status"], ran) == (status, paid)


def test_a_gate_on_no_tool_is_refused():
    with pytest.raises(tabside.TabsideError, match="'pya', which is not a tool"):
        tabside.create_chat(scripted_model([]), needs_approval={"pya": True}, approve=print)


async def test_inline_media_is_not_held_to_the_limit_on_text():
    image = {"type": "image", "source": {"type": "data", "value": "A" * 8_000_000, "mimeType": "image/png"}}
    chat = tabside.create_chat(scripted_model(["A cat."]))
    with pytest.raises(tabside.TabsideError, match="takes no images"):
        await chat.send([image])
