"""Writes a Llama checkpoint as a folder that Transformers.js loads.

The graph uses ONNX Runtime's fused attention, which also rotates positions and extends the cache, and it
takes `num_logits_to_keep`, so that a prompt does not pay for logits that nobody reads. Weights go in
separate files: the runtime then copies them in one by one instead of parsing a second copy of the whole.
"""

from __future__ import annotations

import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from .checkpoint import Weights, read_config, read_json, unsupported

_COPIED = ("tokenizer.json", "tokenizer_config.json", "generation_config.json", "chat_template.jinja")
_DATA_FILE_BYTES = 512 * 2**20  # Far below the largest buffer that browsers allocate.


def write_onnx(snapshot_dir: Path, out_dir: Path) -> None:
    """Weights are written as fp32."""
    config = read_config(snapshot_dir)
    if config.get("attention_bias") or config.get("mlp_bias"):
        raise unsupported("a model with bias terms to ONNX")
    for name in ("tokenizer.json", "tokenizer_config.json"):
        read_json(snapshot_dir / name)
    weights = Weights(snapshot_dir)
    (out_dir / "onnx").mkdir(parents=True, exist_ok=True)

    graph = _Graph(out_dir / "onnx" / "model.onnx")
    _add_llama(graph, config, weights)
    graph.save()

    config["transformers.js_config"] = {
        "dtype": "fp32",
        "use_external_data_format": {graph.path.name: len(graph.data_files)},
    }
    (out_dir / "config.json").write_text(json.dumps(config, indent=2) + "\n", encoding="utf-8")
    for name in _COPIED:
        if (snapshot_dir / name).exists():
            shutil.copyfile(snapshot_dir / name, out_dir / name)


class _Graph:
    """An ONNX graph under construction. Weights are written to disk as they are added."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.data_files: list[Path] = []
        self._proto = onnx.GraphProto(name="decoder")

    def input(self, name: str, kind: int, *shape: int | str) -> str:
        self._proto.input.append(helper.make_tensor_value_info(name, kind, shape))
        return name

    def output(self, name: str, *shape: int | str) -> str:
        self._proto.output.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, shape))
        return name

    def node(self, kind: str, *inputs: str, to_names: list[str] | None = None, **attributes: Any) -> str:
        names = to_names or [f"{kind}_{len(self._proto.node)}"]
        self._proto.node.append(helper.make_node(kind, inputs, names, **attributes))
        return names[0]

    def integers(self, value: int | list[int]) -> str:
        name = f"integers_{len(self._proto.initializer)}"
        self._proto.initializer.append(numpy_helper.from_array(np.array(value, np.int64), name))
        return name

    def weight(self, name: str, array: NDArray[Any]) -> str:
        data = array.astype("<f4").tobytes()
        if not self.data_files or self.data_files[-1].stat().st_size + len(data) > _DATA_FILE_BYTES:
            suffix = f"_{len(self.data_files)}" if self.data_files else ""
            self.data_files.append(self.path.with_name(f"{self.path.name}_data{suffix}"))
            self.data_files[-1].write_bytes(b"")
        with self.data_files[-1].open("ab") as file:
            place = {"location": self.data_files[-1].name, "offset": file.tell(), "length": file.write(data)}
        tensor = self._proto.initializer.add(name=name, dims=array.shape, data_type=TensorProto.FLOAT)
        tensor.data_location = TensorProto.EXTERNAL
        for key, value in place.items():
            tensor.external_data.add(key=key, value=str(value))
        return name

    def save(self) -> None:
        opsets = [helper.make_opsetid("", 21), helper.make_opsetid("com.microsoft", 1)]
        model = helper.make_model(self._proto, opset_imports=opsets, ir_version=10, producer_name="tabside")
        self.path.write_bytes(model.SerializeToString())


def _add_llama(graph: _Graph, config: dict[str, Any], weights: Weights) -> None:
    heads = config["num_attention_heads"]
    kv_heads = config.get("num_key_value_heads") or heads
    head_size = config.get("head_dim") or config["hidden_size"] // heads

    def project(value: str, name: str) -> str:
        return graph.node("MatMul", value, graph.weight(name, weights[f"{name}.weight"].T))

    def normalise(value: str, name: str) -> str:
        gain = graph.weight(name, weights[f"{name}.weight"])
        return graph.node("SimplifiedLayerNormalization", value, gain, axis=-1, epsilon=config["rms_norm_eps"])

    ids = graph.input("input_ids", TensorProto.INT64, "batch_size", "sequence_length")
    positions = _add_positions(graph, config, head_size)
    keep = graph.input("num_logits_to_keep", TensorProto.INT64)
    logits = graph.output("logits", "batch_size", "kept_length", config["vocab_size"])

    # Stored as the output layer wants it, so that a model which ties the two needs one copy.
    table = graph.weight("embeddings", weights["model.embed_tokens.weight"].T)
    state = graph.node(
        "Transpose", graph.node("Gather", table, ids, axis=1), perm=[1, 2, 0], to_names=["inputs_embeds"]
    )

    for index in range(config["num_hidden_layers"]):
        layer = f"model.layers.{index}"
        past, present = [], []
        for part in ("key", "value"):
            shape = ("batch_size", kv_heads, "past_sequence_length", head_size)
            past.append(graph.input(f"past_key_values.{index}.{part}", TensorProto.FLOAT, *shape))
            present.append(graph.output(f"present.{index}.{part}", *shape[:2], "total_sequence_length", head_size))
        normal = normalise(state, f"{layer}.input_layernorm")
        attention = graph.node(
            "GroupQueryAttention",
            *(project(normal, f"{layer}.self_attn.{part}") for part in ("q_proj", "k_proj", "v_proj")),
            *past,
            *positions,
            to_names=[f"{layer}.attention", *present],
            domain="com.microsoft",
            num_heads=heads,
            kv_num_heads=kv_heads,
            do_rotary=1,
        )
        state = graph.node("Add", state, project(attention, f"{layer}.self_attn.o_proj"))
        normal = normalise(state, f"{layer}.post_attention_layernorm")
        gate = graph.node("QuickGelu", project(normal, f"{layer}.mlp.gate_proj"), domain="com.microsoft", alpha=1.0)
        gated = graph.node("Mul", gate, project(normal, f"{layer}.mlp.up_proj"))
        state = graph.node("Add", state, project(gated, f"{layer}.mlp.down_proj"))

    # state[:, -keep:], so zero keeps every position.
    start = graph.node("Reshape", graph.node("Mul", keep, graph.integers(-1)), graph.integers([1]))
    state = graph.node("Slice", state, start, graph.integers([2**31 - 1]), graph.integers([1]))
    head = table if config.get("tie_word_embeddings") else graph.weight("lm_head", weights["lm_head.weight"].T)
    graph.node("MatMul", normalise(state, "model.norm"), head, to_names=[logits])


def _add_positions(graph: _Graph, config: dict[str, Any], head_size: int) -> list[str]:
    """The attention operator's last four inputs: each row's last index, the total length, cosines and sines."""
    mask = graph.input("attention_mask", TensorProto.INT64, "batch_size", "total_sequence_length")
    row_lengths = graph.node("ReduceSum", mask, graph.integers([1]), keepdims=0)
    last_indices = graph.node("Sub", row_lengths, graph.integers(1))
    total_length = graph.node("Gather", graph.node("Shape", mask), graph.integers(1))
    frequencies = config["rope_theta"] ** -(np.arange(0, head_size, 2) / head_size)
    angles = np.arange(config["max_position_embeddings"])[:, None] * frequencies
    return [
        *(graph.node("Cast", value, to=TensorProto.INT32) for value in (last_indices, total_length)),
        graph.weight("rotary_cos", np.cos(angles)),
        graph.weight("rotary_sin", np.sin(angles)),
    ]
