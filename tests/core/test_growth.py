"""Work grows in step with the job. It is counted in lines of Python run and in bytes sent, which no load can skew."""

import json
import sys

import pytest

from tabside._port.casing import to_js
from tests.support.core import HELLO, Rig, calls, output, tool

EXCHANGE = [
    {"role": "assistant", "content": [{"type": "tool_call", "id": "a", "name": "f", "arguments": {"n": 1}}]},
    {"role": "tool", "call_id": "a", "status": "completed", "output": [1]},
]


def answer(value):
    return Rig(json.dumps(value)), {"structured_output": output({})}


JOBS = {
    "history": lambda size: (
        Rig("null", "Hi", capabilities=["grammar"]),
        {"messages": HELLO + EXCHANGE * size, "tools": [tool("f")]},
    ),
    "history in phases": lambda size: (
        Rig("Hi"),
        {"messages": HELLO + EXCHANGE * size, "tools": [tool("f")], "tool_phase": lambda _: {"type": "finalize"}},
    ),
    "text that nearly stops": lambda size: (Rig("aaab" * size), {"stop_strings": ["aaabaaac"]}),
    "a long list": lambda size: answer([{"n": 1}] * size),
    "a long string": lambda size: answer({"text": "é\n" * size}),
    "tools": lambda size: (Rig("Hi"), {"tools": [tool(f"f{index}") for index in range(size)]}),
    "a result": lambda size: (Rig(calls("f"), "Hi"), {"tools": [tool("f", lambda *_: [{"n": 1}] * size)]}),
}


async def cost(job, size):
    (rig, options), lines = JOBS[job](size), 0

    def trace(*_):
        nonlocal lines
        lines += 1
        return trace

    previous = sys.gettrace()
    sys.settrace(trace)
    try:
        await rig.generate(**options)
    finally:
        sys.settrace(previous)
    return lines, len(json.dumps(to_js(rig.events)))


@pytest.mark.parametrize("job", JOBS)
async def test_eight_times_the_job_is_at_most_nine_times_the_work(job):
    await cost(job, 1)  # imports
    small, large = await cost(job, 60), await cost(job, 480)
    assert small[0] < large[0] <= 9 * small[0]
    assert large[1] <= 9 * small[1]
