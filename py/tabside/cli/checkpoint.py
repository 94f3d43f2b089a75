"""Reads a model as its publisher saved it: config.json, tokenizer.json and safetensors files."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401  (teaches NumPy bfloat16)
import numpy as np
from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

from .._errors import TabsideError

_COUNT = {"type": "integer", "minimum": 1}
_POSITIVE = {"type": "number", "exclusiveMinimum": 0}
_RECORD = {"type": ["object", "null"]}
_TOKEN = {"type": ["string", "object", "null"]}
_SIZES = (
    "hidden_size",
    "intermediate_size",
    "max_position_embeddings",
    "num_attention_heads",
    "num_hidden_layers",
    "vocab_size",
)
_OPTIONAL_SIZES = ("head_dim", "num_key_value_heads")
_ROPE = _RECORD | {"properties": {"rope_theta": _POSITIVE}}

# What the converters read from each file. A missing key is reported where it is needed.
_FIELDS: dict[str, dict[str, Any]] = {
    "config.json": dict.fromkeys(_SIZES, _COUNT)
    | dict.fromkeys(_OPTIONAL_SIZES, _COUNT | {"type": ["integer", "null"]})
    | {"rms_norm_eps": _POSITIVE, "rope_theta": _POSITIVE, "rope_parameters": _ROPE, "rope_scaling": _ROPE}
    | {"tie_word_embeddings": {"type": "boolean"}},
    "tokenizer.json": {"model": {"type": "object"}, "pre_tokenizer": _RECORD, "added_tokens": {"type": "array"}},
    "tokenizer_config.json": dict.fromkeys(("bos_token", "eos_token", "unk_token"), _TOKEN)
    | {"chat_template": {"type": ["string", "array", "null"]}, "add_bos_token": {"type": ["boolean", "null"]}},
    "model.safetensors.index.json": {"weight_map": {"type": "object", "additionalProperties": {"type": "string"}}},
}


def unsupported(what: str) -> TabsideError:
    return TabsideError(
        "FEATURE_UNSUPPORTED",
        f"tabside pack cannot convert {what}. Load a ready GGUF or ONNX file, or make one with llama.cpp's converter.",
    )


def read_json(path: Path) -> dict[str, Any]:
    try:
        value = json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise TabsideError("INVALID_MODEL", f"Cannot read {path}: {error}") from error
    if not isinstance(value, dict):
        raise TabsideError("INVALID_MODEL", f"{path} does not hold a JSON object.")
    if problem := best_match(Draft202012Validator({"properties": _FIELDS[path.name]}).iter_errors(value)):
        raise TabsideError("INVALID_MODEL", f"In {path}, {problem.json_path[2:]} is wrong: {problem.message[:200]}.")
    return value


def read_config(folder: Path) -> dict[str, Any]:
    """Refuses what we would convert wrongly. The result has `rope_theta`, wherever the file keeps it."""
    config = read_json(folder / "config.json")
    if config.get("model_type") != "llama":
        raise unsupported(f"the {config.get('model_type')!r} architecture: it takes 'llama', which SmolLM2 is")
    if config.get("quantization_config") or config.get("hidden_act", "silu") != "silu":
        raise unsupported("a model that is already quantised, or whose activation is not SiLU")
    rope = config.get("rope_parameters") or config.get("rope_scaling") or {}
    if (scaling := rope.get("rope_type", rope.get("type", "default"))) != "default":
        raise unsupported(f"a model with {scaling!r} rope scaling")
    sizes = {name: int(config[name]) for name in (*_SIZES, *_OPTIONAL_SIZES) if config.get(name)}  # 64.0 is 64
    return config | sizes | {"rope_theta": float(rope.get("rope_theta", config.get("rope_theta", 10_000)))}


class Weights:
    """The tensors of one file or of its shards, read one at a time."""

    def __init__(self, folder: Path) -> None:
        index = folder / "model.safetensors.index.json"
        names = sorted(set(read_json(index)["weight_map"].values())) if index.exists() else ["model.safetensors"]
        self._files: dict[str, Any] = {}
        for name in names:
            try:
                file = safe_open(folder / name, "numpy")
            except (OSError, SafetensorError) as error:
                raise TabsideError("INVALID_MODEL", f"Cannot read {folder / name}: {error}") from error
            self._files |= dict.fromkeys(file.keys(), file)
        self.shapes = {key: tuple(file.get_slice(key).get_shape()) for key, file in sorted(self._files.items())}

    def __getitem__(self, key: str) -> NDArray[np.float32]:
        return np.asarray(self._files[key].get_tensor(key), np.float32)
