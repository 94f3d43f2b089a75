"""A chat's rules, on the scripted engine."""

import asyncio
import json
from pathlib import Path

import pytest

from tabside._chat import Conversation, Setup, apply_chat_patches, read_saved, save
from tabside._chat.records import MARKER
from tabside._errors import TabsideError
from tabside._options import read_options
from tabside._signal import Signal
from tests.support.core import Rig, calls, output, tool

V1 = Path(__file__).with_name("saved_chat_v1.json").read_text()


class Page:
    """Holds the messages between operations, as an edge does."""

    def __init__(self, *script, gates=None, ask=None, context_size=10_000, **options):
        self.rig = Rig(*script, context_size=context_size)
        self.setup = Setup(read_options(options), "Be brief.", gates=gates or {}, ask=ask)
        self.messages = []
        self.stop_when = lambda last: False

    def conversation(self, saved=None):
        self.signal = Signal()
        return Conversation(read_saved(saved or save(self.messages)), self.setup, self.apply)

    def apply(self, patches):
        self.messages = apply_chat_patches(self.messages, patches)
        if self.stop_when(self.messages[-1]):
            self.signal.set()

    async def send(self, content, stop_when=lambda last: False):
        self.stop_when = stop_when
        user = {"id": "u", "role": "user", "createdAt": "", "status": "sent", "content": content}
        self.messages = [*self.messages, user]
        return await self.retry()

    async def retry(self):
        return await self.conversation().reply(self.rig.model, self.signal)

    def seen(self):
        return [(message["role"], message["content"]) for message in self.rig.requests[-1].messages[1:]]

    def calls(self):
        return [(call["name"], call["status"]) for message in self.messages for call in message.get("toolCalls", [])]


def call_is(status):
    return lambda last: any(call["status"] == status for call in last.get("toolCalls", []))


async def test_a_reply_follows_the_system_prompt_and_history():
    page = Page({"reasoning": "Hm.", "text": "Hello there"}, "")
    run = await page.send("Hi")
    answer = page.messages[1]
    assert [answer[key] for key in ("content", "reasoning", "status")] == ["Hello there", "Hm.", "complete"]
    assert run.stop_reason == "complete" and run.first_token_ms > 0
    await page.send("More")
    assert page.rig.requests[-1].messages[0]["content"] == "Be brief."
    assert page.seen() == [("user", "Hi"), ("assistant", "Hello there"), ("user", "More")]
    assert page.messages[1] is answer
    assert page.messages[3]["content"] == ""


async def test_the_model_sees_the_marker_after_a_stop_and_the_page_does_not():
    page = Page({"text": "Once upon", "hang": True}, "Fine")
    await page.send("A story", stop_when=lambda last: last.get("text") == "Once")
    assert page.messages[1]["status"] == "stopped"
    await page.send("Never mind")
    assert page.seen() == [("user", "A story"), ("assistant", f"Once\n\n{MARKER}"), ("user", "Never mind")]
    assert "tabside runtime" not in json.dumps(page.messages)


async def test_half_a_structured_answer_is_shown_to_the_page_and_not_to_the_model():
    page = Page({"text": ['{"n": 1,'], "hang": True}, '{"n": 2}', structured_output=output())
    await page.send("One", stop_when=lambda last: "partial" in last)
    await page.send("Two")
    assert page.seen()[1] == ("assistant", MARKER)
    assert [(m["partial"], m.get("content")) for m in page.messages[1::2]] == [({"n": 1}, None), ({"n": 2}, {"n": 2})]


async def test_a_corrected_answer_replaces_the_invalid_one():
    page = Page('{"n": "x"}', '{"n": 2}', structured_output=output(max_correction_attempts=1))
    await page.send("Count")
    assert [message["content"] for message in page.messages] == ["Count", {"n": 2}]


async def test_retry_replaces_the_answer_without_running_tools_again():
    ran = []
    script = calls("lookup"), {"text": "It", "error": "boom"}, "First", "Second"
    page = Page(*script, tools=[tool("lookup", lambda value, _: ran.append(value), validate=lambda value: value["n"])])
    with pytest.raises(TabsideError, match="boom"):
        await page.send("Go")
    assert page.messages[-1]["status"] == "failed"
    for expected in ("First", "Second"):
        await page.retry()
        assert [message["content"] for message in page.messages] == ["Go", "", expected]
        assert page.seen()[-1][0] == "tool"
    assert ran == [1]
    assert page.messages[1]["toolCalls"][0]["arguments"] == {"n": 1}


@pytest.mark.parametrize(
    ("decision", "status", "told"),
    [(True, "completed", "done"), (False, "denied", "denied this call."), ("Too dear.", "denied", "call. Too dear.")],
)
async def test_a_gated_tool_runs_only_when_approved(decision, status, told):
    ran = []

    def ask(call_id):
        assert (page.calls(), ran) == ([("pay", "asking")], [])
        assert call_id == page.messages[-1]["toolCalls"][0]["id"]
        return decision

    pay = tool("pay", lambda *_: ran.append(1) or "done")
    page = Page(calls("pay"), "Ok", tools=[pay], gates={"pay": True}, ask=ask)
    await page.send("Pay")
    assert (page.calls(), bool(ran)) == ([("pay", status)], decision is True)
    assert page.seen()[-1][1].endswith(told)


async def test_a_gate_may_depend_on_the_arguments_and_fails_closed():
    script = calls(("pay", {"n": 1}), ("pay", {"n": 50}), ("pay", {"n": 0}), ("pay", {"n": "x"})), "Ok"
    page = Page(*script, tools=[tool("pay", lambda *_: 1)], gates={"pay": lambda value: 10 / value["n"] < 1})
    await page.send("Pay")
    assert [status for _, status in page.calls()] == ["completed", "denied", "failed", "invalid"]


@pytest.mark.parametrize(
    ("moment", "status", "told"), [("asking", "skipped", "was not run"), ("running", "interrupted", "unknown")]
)
async def test_a_stop_leaves_no_call_without_a_result(moment, status, told):
    def forever(*_):
        return asyncio.Event().wait()

    gates = {"pay": moment == "asking"}
    page = Page(calls("pay"), "Ok", tools=[tool("pay", forever)], gates=gates, ask=forever)
    await page.send("Pay", stop_when=call_is(moment))
    assert page.calls() == [("pay", status)]
    await page.send("Next")
    assert told in page.seen()[2][1]
    assert page.seen()[3:] == [("assistant", MARKER), ("user", "Next")]


@pytest.mark.parametrize(
    ("content", "code"),
    [("long " * 200, "CONTEXT_OVERFLOW"), ([{"type": "text"}], "INVALID_MESSAGE")],
    ids=["size", "form"],
)
async def test_a_refused_request_stays_on_show_and_spoils_no_later_one(content, code):
    page = Page("Fine", context_size=100)
    page.messages = [{"id": "", "role": "user", "createdAt": "", "status": "sent", "content": content}]
    with pytest.raises(TabsideError, match=code):
        await page.send("This replaces it at once")
    await page.send("Short")
    assert [message["status"] for message in page.messages] == ["refused", "refused", "sent", "complete"]
    assert page.seen() == [("user", "Short")]


@pytest.mark.parametrize(
    ("reply", "options", "code"),
    [
        ('{"n": 123456}', {"structured_output": output(), "max_tokens_per_round": 2}, "OUTPUT_TRUNCATED"),
        (calls("lookup"), {"tools": [tool("lookup", lambda *_: 1)], "max_rounds": 1}, "MAX_ROUNDS"),
        ("", {"tools": [tool("manual")]}, "INVALID_TOOL"),
    ],
)
async def test_a_reply_without_an_answer_is_an_error(reply, options, code):
    with pytest.raises(TabsideError, match=code):
        await Page(reply, **options).send("Go")


async def test_preparing_reads_exactly_what_the_next_request_begins_with():
    page = Page({"text": "Once", "hang": True}, "Fine", tools=[tool("lookup", lambda *_: 1)])
    for content in ("A story", "Never mind"):
        await page.conversation().prepare(page.rig.model, page.signal)
        await page.send(content, stop_when=lambda last: last.get("text") == "Once")
        prepared, asked = page.rig.engine.prepared[-1], page.rig.requests[-1]
        assert (prepared.messages[:-1], prepared.tools) == (asked.messages[:-1], asked.tools)


@pytest.mark.parametrize("saved", [V1, "\ufeff" + V1, json.loads(V1)], ids=["text", "marked", "value"])
async def test_version_1_is_still_read(saved):
    page = Page("Ok", tools=[tool("lookup", lambda *_: 1)])
    await page.conversation(saved).restore(page.signal)
    assert save(page.messages)["messages"][:-1] == json.loads(V1)["messages"][:-1]
    assert (page.messages[-1]["status"], page.calls()[-1]) == ("stopped", ("lookup", "interrupted"))
    await page.send("Go on")
    roles = "user assistant tool tool assistant user assistant tool assistant user"
    assert [role for role, _ in page.seen()] == roles.split()
    assert page.seen()[2] == ("tool", '{"some_key": null}')


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        ("<html>", "not JSON"),
        ("[" * 200_000, "not JSON"),
        ("[NaN]", "not JSON"),
        ([], "version and messages"),
        (V1.replace('"version": 1', '"version": 2'), "version is 2"),
        (V1.replace('"role": "user"', '"role": "system"'), "role 'system'"),
        (V1.replace('"text": "It is empty."', '"text": 5'), r"messages\[2\] has no usable 'text'"),
        (V1.replace('"denied"', '"approved"'), "status 'approved'"),
    ],
    ids=range(8),
)
def test_an_unusable_save_is_refused_with_its_cause(saved, cause):
    with pytest.raises(TabsideError, match=f"{cause}.*INVALID_SAVED_CHAT"):
        read_saved(saved)


async def test_the_forced_opening_of_an_answer_is_not_its_first_token(monkeypatch):
    page = Page({"text": ['{"n": ', "1}"]}, structured_output=output())
    # The clock counts the characters shown so far.
    monkeypatch.setattr("time.perf_counter", lambda: len(page.messages[-1].get("text", "")))
    assert (await page.send("Hi")).first_token_ms == len('{"n": 1}') * 1000
