"""`tabside.sync` on the desktop, where a thread stands in for stack switching."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tabside.sync import GenerationError, LanguageModel, StructuredOutput, TabsideError, define_tool, tool_result
from tabside.testing import scripted_model

CALL = {"tool_calls": [{"name": "clock"}]}


def blocking(*replies):
    return LanguageModel(scripted_model(replies))


def test_result_drives_what_is_left_of_a_stream_and_leaving_cancels():
    with blocking("All of it", {"text": "Some", "hang": True}) as model:
        with model.generate_stream("Go") as stream:
            for _ in stream:
                break
            assert stream.result().text == "All of it"
            assert stream.result() is stream.result()
        with model.generate_stream("Go") as stream:
            next(event for event in stream if event.type == "text")
        assert (stream.result().text, stream.result().stop_reason) == ("Some", "cancelled")


def test_managed_and_manual_tools_and_a_schema():
    model = blocking(CALL, "Noon", CALL, "Noon again", '{"ok": true}')
    messages = [{"role": "user", "content": "Time?"}]
    clock = define_tool("clock", {"type": "object"}, description="Read the time.", execute=lambda args: {"hour": 12})
    assert model.generate(messages, tools=[clock]).new_messages[1]["output"] == {"hour": 12}

    manual = define_tool("clock", clock.json_schema)
    turn = model.generate(messages, tools=[manual])
    messages += [*turn.new_messages, *(tool_result(call, {"hour": 12}) for call in turn.tool_calls)]
    assert (turn.stop_reason, model.generate(messages, tools=[manual]).text) == ("tool_calls", "Noon again")
    assert model.generate("Ok?", structured_output=StructuredOutput(schema={"type": "object"})).output == {"ok": True}


def test_an_executor_given_with_a_schema_must_return_json_as_it_is():
    with pytest.raises(GenerationError, match="tuple"):
        blocking(CALL).generate("Go", tools=[define_tool("clock", execute=lambda args: (1, 2))])


def test_another_thread_cancels_an_executor_that_waits():
    stop, began, ended = threading.Event(), threading.Event(), threading.Event()

    def clock(*, context):
        began.set()
        if context.cancel_event.wait():
            ended.set()

    with ThreadPoolExecutor() as pool:
        running = pool.submit(blocking(CALL).generate, "Go", tools=[clock], cancel_event=stop)
        assert began.wait(10)
        stop.set()
        assert running.result(10).new_messages[-1]["status"] == "outcome_unknown"
        assert ended.wait(10)


def test_an_executor_may_use_another_model_but_not_its_own():
    model, other, found = blocking(CALL, "Done"), blocking("Other"), []

    def clock():
        found.append(other.generate("Hi").text)
        model.generate("Hi")

    model.generate("Go", tools=[clock], on_tool_error=lambda event: found.append(event.error.code))
    assert found == ["Other", "MODEL_BUSY"]


def test_a_listener_cannot_block():
    model = blocking("Hi")
    with pytest.raises(TabsideError, match="cannot block in a listener"):
        model.generate("Go", on_text=lambda _: model.count_input_tokens("Hi"))
