"""`tabside pack` on the tiny checkpoint."""

import hashlib
import json
import shutil

import gguf
import huggingface_hub
import ml_dtypes
import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from tabside.cli import main
from tabside.cli.manifest import MANIFEST
from tabside.cli.models import find_model


@pytest.fixture
def source(tiny_checkpoint, tmp_path):
    return shutil.copytree(tiny_checkpoint, tmp_path / "source")


def pack(source, out, *args):
    return main(["pack", str(source), "--out", str(out), *args])


def tensors(path):
    return {tensor.name: gguf.dequantize(tensor.data, tensor.tensor_type) for tensor in gguf.GGUFReader(path).tensors}


def edit(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.mark.parametrize(("dtype", "tolerance"), [("f32", 0), ("F16", 1e-3), ("Q8_0", 1e-2)])
def test_weights_survive_and_the_manifest_holds_their_hash(source, tmp_path, dtype, tolerance):
    assert pack(source, tmp_path / "out", "--dtype", dtype) == 0
    manifest = json.loads((tmp_path / "out" / MANIFEST).read_text())
    path = tmp_path / "out" / manifest["entry"]
    data = path.read_bytes()
    assert manifest["files"] == {path.name: {"sha256": hashlib.sha256(data).hexdigest(), "size": len(data)}}
    original, packed = load_file(source / "model.safetensors"), tensors(path)
    assert len(packed) == len(original)
    assert np.allclose(packed["blk.1.ffn_up.weight"], original["model.layers.1.mlp.up_proj.weight"], 0, tolerance)
    # In each head of 16 rows, those that rotate together lie side by side.
    keys = original["model.layers.0.self_attn.k_proj.weight"]
    assert np.allclose(packed["blk.0.attn_k.weight"][[0, 1, 2, 3, 16, 17]], keys[[0, 8, 1, 9, 16, 24]], 0, tolerance)


def test_bfloat16_shards_a_byte_order_mark_and_whole_floats_give_the_same_file(source, tmp_path):
    weights = {key: value.astype(ml_dtypes.bfloat16) for key, value in load_file(source / "model.safetensors").items()}
    save_file({key: value.astype(np.float32) for key, value in weights.items()}, source / "model.safetensors")
    pack(source, tmp_path / "whole")
    (source / "model.safetensors").unlink()
    shard_of = {key: f"model-{index % 2}.safetensors" for index, key in enumerate(weights)}
    for name in set(shard_of.values()):
        save_file({key: value for key, value in weights.items() if shard_of[key] == name}, source / name)
    (source / "model.safetensors.index.json").write_text(json.dumps({"weight_map": shard_of}))
    edit(source / "config.json", hidden_size=64.0, num_key_value_heads=2.0)
    for path in source.glob("*.json"):
        path.write_text(path.read_text(), encoding="utf-8-sig")
    assert pack(source, tmp_path / "sharded") == 0
    assert (tmp_path / "sharded/model-q8_0.gguf").read_bytes() == (tmp_path / "whole/model-q8_0.gguf").read_bytes()


def test_packs_again_only_when_the_checkpoint_changes(source, tmp_path):
    path = tmp_path / "out/model-q8_0.gguf"
    pack(source, path.parent)
    first = path.stat()
    pack(source, path.parent)
    assert path.stat().st_mtime_ns == first.st_mtime_ns
    edit(source / "config.json", max_position_embeddings=512)
    pack(source, path.parent)
    assert gguf.GGUFReader(path).fields["llama.context_length"].contents() == 512


def test_onnx_is_a_folder_with_every_file_listed(source, tmp_path):
    assert pack(source, tmp_path / "out", "--format", "onnx") == 0
    assert {"config.json", "onnx/model.onnx"} <= json.loads((tmp_path / "out" / MANIFEST).read_text())["files"].keys()


@pytest.mark.parametrize(
    ("file", "changes", "message"),
    [
        ("config.json", {"model_type": "gpt2"}, "'gpt2' architecture"),
        ("config.json", {"rope_scaling": {"rope_type": "llama3"}}, "'llama3' rope scaling"),
        ("config.json", {"vocab_size": 10}, "more tokens"),
        ("config.json", {"num_hidden_layers": 3}, "lacks"),
        ("config.json", {"hidden_size": "64"}, "hidden_size is wrong"),
        ("config.json", {"vocab_size": float("nan")}, "vocab_size is wrong"),
        ("config.json", {"tie_word_embeddings": "false"}, "tie_word_embeddings is wrong"),
        ("tokenizer_config.json", {"eos_token": 2}, "eos_token is wrong"),
        ("tokenizer.json", {"pre_tokenizer": {"type": "Metaspace"}}, "this tokenizer"),
        ("tokenizer_config.json", {"chat_template": None}, "chat template"),
    ],
)
def test_refuses_what_it_would_get_wrong_and_writes_nothing(source, tmp_path, capsys, file, changes, message):
    edit(source / file, **changes)
    assert pack(source, tmp_path / "out") == 1
    assert message in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == [source]


def test_a_cut_off_checkpoint_leaves_the_earlier_pack(source, tmp_path, capsys):
    pack(source, tmp_path / "out")
    before = {path: path.read_bytes() for path in (tmp_path / "out").iterdir()}
    weights = source / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-100])
    assert pack(source, tmp_path / "out") == 1
    assert "model.safetensors" in capsys.readouterr().err
    assert {path: path.read_bytes() for path in (tmp_path / "out").iterdir()} == before


def test_a_hub_name_is_fetched_once_whatever_its_case(source, tmp_path, monkeypatch):
    asked = []
    monkeypatch.setattr(huggingface_hub, "snapshot_download", lambda name, **_: asked.append(name) or source)
    model = find_model("smollm2-360m-instruct", tmp_path)
    assert set(asked) == {"HuggingFaceTB/SmolLM2-360M-Instruct"}
    asked.clear()
    assert (find_model(model.name, tmp_path), asked) == (model, [])


def test_a_catalogue_name_that_cannot_be_packed_gets_its_ready_file_and_no_weights(source, tmp_path, monkeypatch):
    edit(source / "config.json", model_type="qwen3")
    (source / "Qwen3-0.6B-Q8_0.gguf").write_bytes(b"GGUF")
    asked = []

    def snapshot_download(name, revision, allow_patterns):
        asked.extend(allow_patterns)
        return source

    monkeypatch.setattr(huggingface_hub, "snapshot_download", snapshot_download)
    assert find_model("Qwen/Qwen3-0.6B", tmp_path).path == source / "Qwen3-0.6B-Q8_0.gguf"
    assert not any("safetensors" in pattern for pattern in asked)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"quantization_config": {"bits": 8}}, "already quantised"),
        ({"attention_bias": True}, "bias terms"),
        ({"num_hidden_layers": 3}, "lacks"),
    ],
)
def test_onnx_refuses_what_it_would_get_wrong(source, tmp_path, capsys, changes, message):
    edit(source / "config.json", **changes)
    assert pack(source, tmp_path / "out", "--format", "onnx") == 1
    assert message in capsys.readouterr().err


@pytest.mark.parametrize(
    ("names", "entry"),
    [
        (["m-00001-of-00002.gguf", "m-00002-of-00002.gguf"], "m-00001-of-00002.gguf"),
        (["config.json", "onnx/model.onnx"], ""),
    ],
)
def test_an_export_hashes_every_file_of_a_model_that_was_not_packed(tmp_path, monkeypatch, names, entry):
    for name in names:
        (tmp_path / "model" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "model" / name).write_bytes(b"GGUF")
    (tmp_path / "dist").mkdir()
    (tmp_path / "dist/engines.json").write_text('{"wllama": [], "transformers": []}')
    monkeypatch.setattr("tabside.cli.export.asset_folder", lambda name: tmp_path / name)
    assert main(["export", str(tmp_path / "site"), "--model", str(tmp_path / "model")]) == 0
    url = json.loads((tmp_path / "site" / MANIFEST).read_text())["model"]["url"]
    manifest = json.loads((tmp_path / "site" / url / MANIFEST).read_text())
    assert (list(manifest["files"]), manifest["entry"]) == (names, entry)
