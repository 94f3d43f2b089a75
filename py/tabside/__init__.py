"""Dependable language models in the browser.

    async with await tabside.load_language_model() as model:
        result = await model.generate("What is the weather in Oslo?", tools=[weather], structured_output=Report)

`tabside.sync` is the blocking form, and `tabside.testing` has a scripted model. Names are imported on first use,
because the worker behind the JavaScript API imports this package at every start and needs none of them.
"""

from importlib import import_module
from typing import TYPE_CHECKING

_HOMES = {
    "_api.chat": "Chat create_chat",
    "_api.device": "CachedModel delete_cached_model detect_capabilities list_cached_models list_models",
    "_api.display": "GenerationResult",
    "_api.engine": "create_engine",
    "_api.load": "LoadOptions load_language_model",
    "_api.model": "LanguageModel ModelInfo",
    "_api.options": "ExposedComponent GenerateOptions StructuredOutput expose_component",
    "_api.runtime": "configure",
    "_api.stream": "GenerationStream",
    "_api.tools": "Tool ToolContext define_tool tool_result",
    "_api.transports": (
        "Transport detect_chrome_tools_capabilities experimental_chrome experimental_chrome_tools "
        "experimental_webllm experimental_webllm_tools"
    ),
    "_engine.bridge": "LoadProgress",
    "_engine_api": (
        "Engine EngineEvent ModelClient ModelPreset create_engine_model_client deepseek_r1_qwen_1_5b "
        "define_preset gemma4_E2B gemma4_E4B parse_tool_calls qwen2_5_0_5b qwen2_5_coder_1_5b qwen3_1_7b "
        "smollm2_360m split_thinking"
    ),
    "_errors": "GenerationError TabsideError",
    "_events": (
        "Event PartialEvent RoundStartEvent TextEvent ToolErrorEvent ToolEvent ToolResultEvent ToolValidationErrorEvent"
    ),
    "_media": "ResolvedMedia",
    "_messages": "Message",
    "_results": "ContextLimit GenerationWarning PartialResult Round StopContext StopReason ToolCall Usage",
    "_turn.phases": "PhaseContext",
}

__all__ = [
    "CachedModel", "Chat", "ContextLimit", "Engine", "EngineEvent", "Event", "ExposedComponent", "GenerateOptions",
    "GenerationError", "GenerationResult", "GenerationStream", "GenerationWarning", "LanguageModel", "LoadOptions",
    "LoadProgress", "Message", "ModelClient", "ModelInfo", "ModelPreset", "PartialEvent", "PartialResult",
    "PhaseContext", "ResolvedMedia", "Round", "RoundStartEvent", "StopContext", "StopReason", "StructuredOutput",
    "TabsideError", "TextEvent", "Tool", "ToolCall", "ToolContext", "ToolErrorEvent", "ToolEvent", "ToolResultEvent",
    "ToolValidationErrorEvent", "Transport", "Usage", "configure", "create_chat", "create_engine",
    "create_engine_model_client", "deepseek_r1_qwen_1_5b", "define_preset", "define_tool", "delete_cached_model",
    "detect_capabilities", "detect_chrome_tools_capabilities", "experimental_chrome", "experimental_chrome_tools",
    "experimental_webllm", "experimental_webllm_tools", "expose_component", "gemma4_E2B", "gemma4_E4B",
    "list_cached_models", "list_models", "load_language_model", "parse_tool_calls", "qwen2_5_0_5b",
    "qwen2_5_coder_1_5b", "qwen3_1_7b", "smollm2_360m", "split_thinking", "tool_result",
]  # fmt: skip

if TYPE_CHECKING:
    from ._api.chat import Chat, create_chat
    from ._api.device import CachedModel, delete_cached_model, detect_capabilities, list_cached_models, list_models
    from ._api.display import GenerationResult
    from ._api.engine import create_engine
    from ._api.load import LoadOptions, load_language_model
    from ._api.model import LanguageModel, ModelInfo
    from ._api.options import ExposedComponent, GenerateOptions, StructuredOutput, expose_component
    from ._api.runtime import configure
    from ._api.stream import GenerationStream
    from ._api.tools import Tool, ToolContext, define_tool, tool_result
    from ._api.transports import (
        Transport,
        detect_chrome_tools_capabilities,
        experimental_chrome,
        experimental_chrome_tools,
        experimental_webllm,
        experimental_webllm_tools,
    )
    from ._engine.bridge import LoadProgress
    from ._engine_api import (
        Engine,
        EngineEvent,
        ModelClient,
        ModelPreset,
        create_engine_model_client,
        deepseek_r1_qwen_1_5b,
        define_preset,
        gemma4_E2B,
        gemma4_E4B,
        parse_tool_calls,
        qwen2_5_0_5b,
        qwen2_5_coder_1_5b,
        qwen3_1_7b,
        smollm2_360m,
        split_thinking,
    )
    from ._errors import GenerationError, TabsideError
    from ._events import (
        Event,
        PartialEvent,
        RoundStartEvent,
        TextEvent,
        ToolErrorEvent,
        ToolEvent,
        ToolResultEvent,
        ToolValidationErrorEvent,
    )
    from ._media import ResolvedMedia
    from ._messages import Message
    from ._results import (
        ContextLimit,
        GenerationWarning,
        PartialResult,
        Round,
        StopContext,
        StopReason,
        ToolCall,
        Usage,
    )
    from ._turn.phases import PhaseContext
else:

    def __getattr__(name):
        if name in ("sync", "testing"):
            return import_module(f".{name}", __name__)
        for home, names in _HOMES.items():
            if name in names.split():
                value = globals()[name] = getattr(import_module(f".{home}", __name__), name)
                return value
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__():
        return __all__
