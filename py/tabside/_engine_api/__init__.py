"""The engine API: a small view of the core's loader, turn and parsers, for models on Transformers.js.

An edge makes an engine as `Engine(read_config(options), partial(load_preset, port, base_url, hub_url))`.
"""

from .client import ModelClient, create_engine_model_client
from .config import read_config
from .engine import Engine
from .events import ClientEvent, EngineEvent, EngineProgress, EngineState
from .loader import load_preset
from .presets import (
    ModelPreset,
    deepseek_r1_qwen_1_5b,
    define_preset,
    gemma4_E2B,
    gemma4_E4B,
    qwen2_5_0_5b,
    qwen2_5_coder_1_5b,
    qwen3_1_7b,
    smollm2_360m,
)
from .streams import parse_tool_calls, split_thinking

__all__ = [
    "ClientEvent",
    "Engine",
    "EngineEvent",
    "EngineProgress",
    "EngineState",
    "ModelClient",
    "ModelPreset",
    "create_engine_model_client",
    "deepseek_r1_qwen_1_5b",
    "define_preset",
    "gemma4_E2B",
    "gemma4_E4B",
    "load_preset",
    "parse_tool_calls",
    "qwen2_5_0_5b",
    "qwen2_5_coder_1_5b",
    "qwen3_1_7b",
    "read_config",
    "smollm2_360m",
    "split_thinking",
]
