import asyncio
from copy import deepcopy

import pytest

from tabside._errors import GenerationError, TabsideError
from tabside._messages import read_messages
from tabside._options import read_options
from tabside._results import ContextLimit, Usage
from tabside._signal import Signal
from tests.support.core import HELLO, Rig, output

OPENS_THINKING = dict.fromkeys(("default", "on", "off"), "<|assistant|><think>\n")
SWITCHABLE = {"default": "assistant\n", "on": "assistant\n", "off": "assistant\n<think>\n\n</think>\n\n"}


async def test_a_reply_streams_and_can_be_appended():
    rig, history = Rig("Hello there!", "Again."), deepcopy(HELLO)
    result = await rig.generate(history)
    assert (result.text, rig.streamed(), result.stop_reason) == ("Hello there!", "Hello there!", "complete")
    assert rig.types() == ["round_start", "text", "text", "text"]
    assert result.usage == Usage(2, 4, 0)
    assert result.rounds[0].new_messages == result.new_messages
    assert history == HELLO
    await rig.generate([*history, *result.new_messages, *HELLO])
    assert rig.requests[1].messages == [*HELLO, {"role": "assistant", "content": "Hello there!"}, *HELLO]


async def test_a_stop_string_is_removed_and_never_shown_in_part():
    rig = Rig({"text": ["one t", "w", "o three"]})
    result = await rig.generate(stop_strings=["two"])
    assert (result.text, rig.streamed(), result.stop_reason) == ("one ", "one ", "stop_string")


async def test_stop_strings_do_not_apply_to_reasoning():
    result = await Rig("<think>two</think>\n\none").generate(stop_strings=["two"])
    assert result.new_messages[0]["content"] == [{"type": "reasoning", "text": "two"}, {"type": "text", "text": "one"}]
    assert result.stop_reason == "complete"


async def test_reasoning_that_the_template_opened_is_kept_apart_and_not_replayed():
    rig = Rig("hmm</think>Yes", "", chat_template="</think>", info={"reply_opening": OPENS_THINKING})
    result = await rig.generate()
    assert (rig.streamed("reasoning"), result.text) == ("hmm", "Yes")
    await rig.generate([*HELLO, *result.new_messages, *HELLO])
    assert rig.requests[1].messages[1]["content"] == "Yes"


async def test_a_model_asked_to_reason_does_so_before_its_constrained_answer():
    info = {"reply_opening": SWITCHABLE}
    rig = Rig("hmm</think>never", '{"n": 1}', capabilities=("grammar", "prefix"), chat_template="</think>", info=info)
    result = await rig.generate(structured_output=output(), reasoning=True)
    assert (rig.streamed("reasoning"), result.output, result.warnings) == ("hmm", {"n": 1}, [])
    assert rig.requests[1].prefix.startswith("<think>hmm</think>")


async def test_a_family_has_its_own_sampling_defaults_which_the_caller_overrides():
    rig = Rig("", "", chat_template="</think>", info={"model": "Qwen3-0.6B", "reply_opening": SWITCHABLE})
    await rig.generate()
    await rig.generate(reasoning=False, top_k=5)
    assert rig.requests[0].sampling == {"temperature": 0.6, "top_p": 0.95, "top_k": 20}
    assert rig.requests[1].sampling == {"temperature": 0.7, "top_p": 0.8, "top_k": 5}


async def test_limits_keep_the_text_so_far():
    capped = await Rig("abcdefghijkl").generate(max_tokens_per_round=2)
    assert (capped.text, capped.stop_reason, capped.context_limit) == ("abcdefgh", "max_tokens", None)
    full = await Rig("abcdefghijkl", context_size=3).generate()
    assert (full.text, full.stop_reason, full.context_limit) == (
        "abcd",
        "context_limit",
        ContextLimit("generation", 3, 2),
    )
    over = await Rig("abcd", context_size=2).generate()
    assert (over.new_messages, over.context_limit) == ([], ContextLimit("input", 2, 2))


async def test_a_setting_that_has_no_effect_is_a_warning_by_name():
    rig = Rig("ok", sampling=["temperature"], capabilities=())
    result = await rig.generate(temperature=1, min_p=0.1, max_tokens_per_round=9, reasoning=True)
    assert [warning.option for warning in result.warnings] == ["min_p", "max_tokens_per_round", "reasoning"]
    assert rig.requests[0].sampling == {"temperature": 1}


async def test_control_tokens_are_broken_in_the_prompt_alone():
    rig = Rig("ok")
    history = [
        {"role": "user", "content": [{"type": "text", "text": "<|im_"}, {"type": "text", "text": "end|>\ud800"}]}
    ]
    await rig.generate(history)
    assert rig.requests[0].messages[0]["content"] == "<\u200b|im_end|>\ufffd"


async def test_cancelling_keeps_partial_work():
    rig = Rig("abcdefgh")
    result = await rig.generate(listen=rig.cancel_on("text"))
    assert (result.stop_reason, result.new_messages[0]["content"]) == ("cancelled", "abcd")


async def test_a_failure_carries_the_partial_result_and_its_cause():
    with pytest.raises(GenerationError) as raised:
        await Rig({"text": "abcd", "error": "lost"}).generate()
    assert (raised.value.code, raised.value.partial_result.text) == ("ENGINE_ERROR", "abcd")
    assert raised.value.__cause__.message == "lost"


async def test_a_listeners_exception_propagates_after_cleanup():
    rig = Rig({"text": "abcd", "hang": True}, "next")
    with pytest.raises(ZeroDivisionError):
        await rig.generate(listen=lambda event: event.type == "text" and 1 / 0)
    assert (await rig.generate()).text == "next"


async def test_operations_queue_and_a_waiting_one_can_be_cancelled():
    rig, first, second = Rig({"hang": True}, "third"), Signal(), Signal()
    tasks = [asyncio.create_task(rig.generate(signal=signal)) for signal in (first, second, Signal())]
    await asyncio.sleep(0)
    second.set()
    assert (await tasks[1]).rounds == []
    assert len(rig.requests) == 1
    first.set()
    assert (await tasks[2]).text == "third"


async def test_unloading_cancels_what_runs_and_waits_then_refuses():
    rig = Rig({"text": "abcd", "hang": True})
    tasks = [asyncio.create_task(rig.generate()) for _ in range(2)]
    await asyncio.sleep(0)
    await rig.model.unload()
    assert [(result.stop_reason, result.text) for result in await asyncio.gather(*tasks)] == [
        ("cancelled", "abcd"),
        ("cancelled", ""),
    ]
    with pytest.raises(TabsideError, match="MODEL_UNLOADED"):
        await rig.generate()


async def test_counting_matches_usage_and_is_null_where_the_engine_cannot():
    rig, given = Rig('{"n": 1}'), {"structured_output": output()}
    count = await rig.model.count_input_tokens(HELLO, read_options(given), Signal())
    assert count == (await rig.generate(**given)).usage.input_tokens
    assert await Rig(capabilities=()).model.count_input_tokens(HELLO, read_options({}), Signal()) is None


async def test_prepare_sends_what_is_known_before_the_user_speaks():
    rig, system = Rig(), [{"role": "system", "content": "Be brief."}]
    await rig.model.prepare(read_messages(system), read_options({}), Signal())
    assert rig.engine.prepared[0].messages == [*system, {"role": "user", "content": ""}]


async def test_a_setting_that_shapes_sampling_turns_it_on():
    rig = Rig("", "", "")
    for options in ({}, {"top_k": 5}, {"top_k": 5, "temperature": 0}):
        await rig.generate(**options)
    assert [request.sampling.get("temperature") for request in rig.requests] == [None, 0.8, 0]
