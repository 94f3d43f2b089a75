"""Converts a checkpoint to one GGUF file, holding one tensor in memory at a time."""

from __future__ import annotations

from contextlib import closing
from math import prod
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from gguf import GGMLQuantizationType as Kind
from numpy.typing import NDArray
from tqdm import tqdm

from .._errors import TabsideError
from .checkpoint import Weights, read_config, unsupported
from .gguf_vocabulary import add_vocabulary

KINDS = {
    "q8_0": (Kind.Q8_0, gguf.LlamaFileType.MOSTLY_Q8_0),
    "f16": (Kind.F16, gguf.LlamaFileType.MOSTLY_F16),
    "f32": (Kind.F32, gguf.LlamaFileType.ALL_F32),
}


def _add_settings(out: gguf.GGUFWriter, config: dict[str, Any]) -> dict[str, int]:
    """Returns the number of heads in each projection that is rotated."""
    heads = config["num_attention_heads"]
    kv_heads = config.get("num_key_value_heads") or heads
    head_size = config.get("head_dim") or config["hidden_size"] // heads
    out.add_context_length(config["max_position_embeddings"])
    out.add_embedding_length(config["hidden_size"])
    out.add_feed_forward_length(config["intermediate_size"])
    out.add_block_count(config["num_hidden_layers"])
    out.add_head_count(heads)
    out.add_head_count_kv(kv_heads)
    out.add_key_length(head_size)
    out.add_value_length(head_size)
    out.add_rope_dimension_count(head_size)
    out.add_rope_freq_base(config["rope_theta"])
    out.add_layer_norm_rms_eps(config["rms_norm_eps"])
    out.add_vocab_size(config["vocab_size"])
    return {"q_proj": heads, "k_proj": kv_heads}


def _pair_rows(tensor: NDArray[np.float32], heads: int) -> NDArray[np.float32]:
    """A checkpoint rotates row i of a head with row i + half; llama.cpp wants each such pair side by side."""
    order = np.arange(len(tensor)).reshape(heads, 2, -1).transpose(0, 2, 1)
    return tensor[order.ravel()]


def _kind_for(shape: tuple[int, ...], wanted: Kind) -> Kind:
    if len(shape) == 1:
        return Kind.F32
    return wanted if shape[-1] % gguf.GGML_QUANT_SIZES[wanted][0] == 0 else Kind.F16


def _check_complete(weights: Weights, config: dict[str, Any]) -> None:
    parts = ["input_layernorm", "post_attention_layernorm", *(f"self_attn.{part}_proj" for part in "qkvo")]
    parts += [f"mlp.{part}_proj" for part in ("gate", "up", "down")]
    layers = [f"model.layers.{index}.{part}" for index in range(config["num_hidden_layers"]) for part in parts]
    head = [] if config.get("tie_word_embeddings") else ["lm_head"]
    for name in ["model.embed_tokens", "model.norm", *head, *layers]:
        if f"{name}.weight" not in weights.shapes:
            raise TabsideError("INVALID_MODEL", f"The checkpoint lacks {name}.weight, which config.json calls for.")


def write_gguf(folder: Path, out_dir: Path, dtype: str) -> list[Path]:
    wanted, file_type = KINDS[dtype]
    config = read_config(folder)
    path = out_dir / f"model-{dtype}.gguf"
    with closing(gguf.GGUFWriter(path, "llama")) as out:
        rotated = _add_settings(out, config)
        out.add_file_type(file_type)
        out.add_quantization_version(gguf.GGML_QUANT_VERSION)
        add_vocabulary(out, folder, config["vocab_size"])

        weights = Weights(folder)
        names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
        kinds = {key: _kind_for(shape, wanted) for key, shape in weights.shapes.items() if not key.endswith("inv_freq")}
        _check_complete(weights, config)
        for key, kind in kinds.items():
            name = names.get_name(key, try_suffixes=(".weight", ".bias"))
            if name is None:
                raise unsupported(f"the tensor {key!r}")
            size = prod(gguf.quant_shape_to_byte_shape(weights.shapes[key], kind))
            out.add_tensor_info(name, weights.shapes[key], np.dtype(np.float32), size, kind)
        out.write_header_to_file()
        out.write_kv_data_to_file()
        out.write_ti_data_to_file()
        for key, kind in tqdm(kinds.items(), desc="Converting", unit="tensor", leave=False, disable=None):
            heads = rotated.get(key.split(".")[-2])
            out.write_tensor_data(gguf.quantize(_pair_rows(weights[key], heads) if heads else weights[key], kind))
    return [path]
