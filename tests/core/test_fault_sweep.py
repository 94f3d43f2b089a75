"""Strikes a run with tools, media and a schema at every turn of the event loop, and in every callback."""

import asyncio
import gc
import itertools
import random
import sys

import pytest

from tabside._errors import GenerationError, TabsideError
from tabside._signal import Signal
from tests.support.faults import CAPABILITIES, QUESTION, Host, Run, ticks

ROUTES = pytest.mark.parametrize("route", CAPABILITIES)
DRAIN = 40
# The interpreter's own cache fills slowly, with up to 4,096 strings.
forget_attribute_names = getattr(sys, "_clear_internal_caches", None) or sys._clear_type_cache


class Boom(Exception):
    pass


@pytest.fixture(autouse=True)
async def nothing_is_left_to_the_event_loop():
    reports = []
    asyncio.get_running_loop().set_exception_handler(lambda _, report: reports.append(report))
    yield
    gc.collect()
    assert reports == []


async def outcome_of(task):
    """No timer is involved, so work that has not ended after this many turns never will."""
    for _ in range(1000):
        if task.done():
            return "task cancelled" if task.cancelled() else task.exception() or task.result()
        await ticks(1)
    pytest.fail("The call did not settle.")


async def check_aftermath(host, model, run, *, reload):
    outcome = await outcome_of(run.task)
    heard = len(run.events)
    await ticks(DRAIN)
    assert len(run.events) == heard, "an event came after the end"
    assert run.disposals == [1] * len(run.disposals)
    assert (host.blobs, host.calls_in_flight, model.busy) == ({}, 0, False)
    assert asyncio.all_tasks() == {asyncio.current_task()}

    so_far = getattr(outcome, "partial_result", outcome)
    history = [*QUESTION, *getattr(so_far, "new_messages", []), {"role": "user", "content": "Go on."}]
    if reload:
        await model.unload()
        model = await host.load()
    assert (await outcome_of(Run(model, history).task)).output == {"n": 7}
    await model.unload()
    assert (host.engines, host.mistakes) == ({}, [])
    return outcome


@ROUTES
@pytest.mark.parametrize(
    ("fault", "expected"),
    [("signal", "cancelled"), ("task", "task cancelled"), ("unload", "cancelled"), ("crash", "ENGINE_CRASHED")],
)
async def test_a_fault_at_every_await_point(route, fault, expected):
    seen = []
    for moment in itertools.count(1):
        host = Host(route)
        model = await host.load()
        run = Run(model)
        await ticks(moment)
        if run.task.done():
            break
        if fault == "unload":
            await model.unload()
        else:
            {"signal": run.signal.set, "task": run.task.cancel, "crash": host.crash}[fault]()
        outcome = await check_aftermath(host, model, run, reload=fault in ("unload", "crash"))
        seen.append(outcome.code if isinstance(outcome, GenerationError) else getattr(outcome, "stop_reason", outcome))
    assert seen.count(expected) > 50
    assert set(seen) <= {expected, "complete"}


@ROUTES
@pytest.mark.parametrize("error", [Boom, asyncio.CancelledError])
async def test_an_exception_from_every_callback(route, error):
    """A callback that awaits something which was cancelled raises `CancelledError`, though nobody cancelled the run."""
    for victim in itertools.count():
        host, calls = Host(route), itertools.count()

        def strike(calls=calls, victim=victim):
            if next(calls) == victim and (error is Boom or sys._getframe(1).f_code.co_name != "listen"):
                raise error

        model = await host.load()
        outcome = await check_aftermath(host, model, Run(model, on_callback=strike), reload=False)
        if isinstance(outcome, Exception):
            assert isinstance(outcome, Boom) or outcome.code == "CALLBACK_FAILED"
        if next(calls) <= victim:
            break
    assert victim > 12


@pytest.mark.parametrize("fault", ["signal", "task"])
async def test_a_load_that_is_stopped_at_any_point_leaves_no_engine(fault):
    for moment in itertools.count():
        host, signal = Host("native"), Signal()
        task = asyncio.ensure_future(host.load(signal=signal))
        await ticks(moment)
        if task.done():
            break
        signal.set() if fault == "signal" else task.cancel()
        outcome = await outcome_of(task)
        assert outcome == "task cancelled" or outcome.code == "ABORTED"
        await ticks(DRAIN)
        assert (host.engines, host.mistakes, host.calls_in_flight) == ({}, [], 0)
    assert moment > 4


@pytest.mark.parametrize("phase", ["init", "ready"])
async def test_a_progress_listener_that_raises_ends_the_load_and_leaves_no_engine(phase):
    def on_progress(progress):
        if progress.phase == phase:
            raise Boom

    host = Host("native")
    with pytest.raises(Boom):
        await host.load(on_progress)
    await ticks(DRAIN)
    assert (host.engines, host.mistakes, host.calls_in_flight) == ({}, [], 0)


async def blocks_gained(runs):
    """Overlapping runs with random cancels on one model: the memory blocks that `runs` of them leave behind."""
    host, dice = Host("native"), random.Random(1)
    model = await host.load()

    async def blocks_after(count):
        for _ in range(count // 2):
            pair = [Run(model), Run(model)]
            for run in dice.sample(pair, 2):
                await ticks(dice.randrange(120))
                dice.choice([run.signal.set, run.task.cancel, list])()
            for run in pair:
                assert not isinstance(await outcome_of(run.task), TabsideError)
        await ticks(DRAIN)
        assert (host.blobs, host.calls_in_flight, model.busy) == ({}, 0, False)
        gc.collect()
        forget_attribute_names()
        return sys.getallocatedblocks()

    before = await blocks_after(100)
    return await blocks_after(runs) - before


async def test_runs_with_random_cancels_leave_the_heap_level():
    assert await blocks_gained(600) < 300
