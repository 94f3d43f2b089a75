"""Ready-made model settings. The data is in presets.json, which the JavaScript API reads too."""

from __future__ import annotations

import json
import pkgutil
from collections.abc import Callable
from typing import Any, Literal, NotRequired, TypedDict

from .._port.casing import from_js
from .config import read_config

Backend = Literal["auto", "webgpu", "wasm"]


class ModelRef(TypedDict):
    model_id: str
    revision: NotRequired[str]


class ThinkingTags(TypedDict):
    open_tag: str
    close_tag: str
    implicit_open: NotRequired[bool]
    strip_tokens: NotRequired[list[str]]


class EngineCapabilities(TypedDict):
    supports_tools: bool
    supports_vision: bool
    supports_audio: bool
    supports_thinking: bool
    context_window: int
    thinking_tags: NotRequired[ThinkingTags]


class ModelPreset(TypedDict):
    model: ModelRef
    dtype: Literal["q4f16", "q4", "q8", "fp16", "fp32"]
    backend: Backend
    capabilities: EngineCapabilities
    chat_template: NotRequired[Callable[[list[dict[str, Any]]], str]]


def define_preset(preset: ModelPreset) -> ModelPreset:
    """Check that a preset is complete, and return it."""
    read_config(preset)
    return preset


def _bundled(name: str) -> ModelPreset:
    preset: ModelPreset = from_js(_DATA[name])
    return preset


_DATA = json.loads(pkgutil.get_data(__name__, "presets.json") or b"")

smollm2_360m = _bundled("smollm2_360m")
qwen2_5_0_5b = _bundled("qwen2_5_0_5b")
qwen2_5_coder_1_5b = _bundled("qwen2_5_coder_1_5b")
qwen3_1_7b = _bundled("qwen3_1_7b")
deepseek_r1_qwen_1_5b = _bundled("deepseek_r1_qwen_1_5b")
gemma4_E2B = _bundled("gemma4_E2B")
gemma4_E4B = _bundled("gemma4_E4B")
