"""One call of `generate`: it runs rounds until `decide` says to stop."""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from copy import deepcopy
from dataclasses import replace
from typing import Any

from .._checks import show
from .._engine.protocol import Chunk, Engine, RawCall
from .._errors import GenerationError, TabsideError
from .._events import Event, RoundStartEvent
from .._messages import Message, new_call_id, new_message
from .._options import Options
from .._results import ContextLimit, GenerationResult, PartialResult, Round, StopContext, StopReason, ToolCall, Usage
from .._signal import Interrupted, Signal
from .._tools import Choice, Rejected, parse_value, settled, validate
from .._turn import TurnEnd, TurnRequest, prompts, run_turn, warnings_for
from .._turn.phases import select_phase, snapshot
from .calls import RoundCalls
from .decide import RoundFacts, forced_stop, next_step
from .line import Line
from .transcript import Transcript


def turn_request(messages: list[Message], options: Options) -> TurnRequest:
    return TurnRequest(
        messages,
        options.tools,
        options.tool_choice,
        options.structured_output,
        options.sampling,
        options.max_tokens_per_round,
        options.stop_strings,
        options.reasoning,
    )


class Operation:
    def __init__(
        self,
        engine: Engine,
        line: Line,
        messages: list[Message],
        options: Options,
        emit: Callable[[Event], None],
        signal: Signal,
    ) -> None:
        """`signal` must be this operation's own: a listener's exception fires it."""
        self._engine = engine
        self._line = line
        self._input = messages
        self._options = options
        self._listener = emit
        self._signal = signal
        self._id = new_call_id()
        self._manual = any(tool.execute is None for tool in options.tools)
        self._rounds: list[Round] = []
        self._new: list[Message] = []
        self._calls: list[ToolCall] = []
        self._usage = Usage()
        self._context_limit: ContextLimit | None = None
        self._output: list[Any] = []
        self._listener_error: Exception | None = None

    async def run(self, access: AbstractAsyncContextManager[list[Message]]) -> GenerationResult:
        """`access` waits for the model, and gives the input with its media resolved."""
        started = time.perf_counter()
        try:
            async with access as history:
                reason = await self._loop(history)
        except Interrupted:
            reason = "cancelled"
        except TabsideError as error:
            failure = GenerationError(error.code, error.message, self._so_far())
            failure.details = error.details
            raise failure from error.__cause__ or error
        if self._listener_error:
            raise self._listener_error
        return GenerationResult(
            **vars(self._so_far()),
            stop_reason=reason,
            usage=self._usage,
            duration_ms=(time.perf_counter() - started) * 1000,
            tool_calls=self._calls,
            output=self._output[0] if self._output else None,
            has_output=bool(self._output),
            context_limit=self._context_limit,
            warnings=warnings_for(self._engine.info, turn_request([], self._options), self._options.spell),
        )

    async def _loop(self, history: list[Message]) -> StopReason:
        options = self._options
        corrections = 0
        while True:
            # A correction is a user message, but starts no new turn for tools or phases.
            choice = Choice("none") if corrections else await self._choice()
            end, made_calls = await self._round(replace(turn_request(history + self._new, options), choice=choice))
            problem = None if made_calls else await self._read_output(end)
            facts = RoundFacts(
                end="cancelled" if self._signal.is_set() else end.reason,
                made_calls=made_calls,
                manual=self._manual,
                invalid_output=problem is not None,
                corrections_left=options.structured_output.max_correction_attempts - corrections
                if options.structured_output
                else 0,
                rounds_left=options.max_rounds - len(self._rounds),
            )
            step = forced_stop(facts) or next_step(facts, await self._stop_requested())
            if step == "fail":
                raise TabsideError("INVALID_OUTPUT", f"The model's answer does not fit the schema. {problem}")
            if step == "correct":
                corrections += 1
                self._record(new_message("user", content=prompts.correction(str(problem))))
            elif step != "continue":
                return step

    async def _choice(self) -> Choice:
        options = self._options
        if options.tool_phase:
            context = snapshot(self._input + self._new, self._id, f"{self._id}-{len(self._rounds)}")
            return await self._signal.race(select_phase(options.tool_phase, context, options.tools))
        # A required call is required once; otherwise the model could never answer.
        return Choice() if options.tool_choice.mode == "required" and self._calls else options.tool_choice

    async def _round(self, request: TurnRequest) -> tuple[TurnEnd, bool]:
        if self._signal.is_set():
            raise Interrupted
        index = len(self._rounds)
        transcript = Transcript(index, self._emit, structured=request.output is not None)
        whole = False
        self._emit(RoundStartEvent(index))
        with self._signal.child() as halt:
            calls = RoundCalls(self._options, index, self._emit, halt)

            def on_chunk(chunk: Chunk) -> None:
                if isinstance(chunk, RawCall):
                    transcript.add_call(calls.add(chunk))
                else:
                    transcript.add_text(chunk)

            try:
                end = await run_turn(self._engine, request, on_chunk, halt)
                self._usage += end.usage
                self._context_limit = end.context_limit
                await self._line.wait_for_tools(calls.wait(), halt)
                whole = end.reason == "stop" and not halt.is_set()
                if whole:
                    transcript.finish()
            finally:
                if not whole:
                    halt.set()
                self._rounds.append(Round(index, transcript.text, []))
                self._record(*transcript.messages(even_if_empty=whole), *calls.close(hand_over=whole))
                self._calls += calls.valid
        if calls.failure:
            raise calls.failure
        return end, len(calls) > 0

    async def _read_output(self, end: TurnEnd) -> Rejected | None:
        """Keeps a valid answer, or gives what is wrong with it."""
        output, text = self._options.structured_output, self._rounds[-1].text
        # After an early stop, only a closing character shows that the value was not cut: 12 may have become 123.
        if output is None or self._signal.is_set() or not (end.reason == "stop" or text.endswith(("}", "]", '"'))):
            return None
        try:
            self._output = [await self._signal.race(validate(parse_value(text), output))]
        except Rejected as problem:
            return problem
        return None

    async def _stop_requested(self) -> bool:
        if self._options.stop_when is None:
            return False
        rounds = deepcopy(self._rounds)
        context = StopContext(deepcopy(self._input + self._new), rounds, rounds[-1])
        answer = await self._signal.race(settled(self._options.stop_when(context)))
        if not isinstance(answer, bool):
            name = self._options.spell("stop_when")
            raise TabsideError("INVALID_OPTION", f"'{name}' must return true or false, not {show(answer)}.")
        return answer

    def _record(self, *messages: Message) -> None:
        self._new += messages
        self._rounds[-1].new_messages.extend(messages)

    def _so_far(self) -> PartialResult:
        return PartialResult(self._rounds[-1].text if self._rounds else "", self._new, self._rounds)

    def _emit(self, event: Event) -> None:
        if self._listener_error is None:
            try:
                self._listener(event)
            except Exception as error:
                self._listener_error = error
                self._signal.set()
