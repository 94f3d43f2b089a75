"""Projectors with random weights, which let the tiny model take images or audio."""

import gguf
import numpy as np

from .tiny_model import WIDTH

SIZE, PATCH, INNER, MELS = 32, 4, 32, 128


def write_tiny_projector(path):
    """In the style of Gemma 3. Any image becomes four tokens."""
    out = gguf.GGUFWriter(path, "clip")
    out.add_clip_has_vision_encoder(True)
    out.add_clip_projector_type("gemma3")
    out.add_vision_image_size(SIZE)
    out.add_vision_patch_size(PATCH)
    out.add_vision_embedding_length(INNER)
    out.add_vision_feed_forward_length(2 * INNER)
    out.add_vision_projection_dim(WIDTH)
    out.add_vision_block_count(1)
    out.add_vision_head_count(2)
    out.add_vision_attention_layernorm_eps(1e-6)
    out.add_vision_image_mean([0.5] * 3)
    out.add_vision_image_std([0.5] * 3)
    out.add_vision_use_gelu(True)
    shapes = {
        "v.patch_embd": (INNER, 3, PATCH, PATCH),
        "v.position_embd": ((SIZE // PATCH) ** 2, INNER),
        **{f"v.blk.0.attn_{name}": (INNER, INNER) for name in ("q", "k", "v", "out")},
        "v.blk.0.ln1": (INNER,),
        "v.blk.0.ln2": (INNER,),
        "v.blk.0.ffn_up": (2 * INNER, INNER),
        "v.blk.0.ffn_down": (INNER, 2 * INNER),
        "mm.soft_emb_norm": (INNER,),
        "mm.input_projection": (INNER, WIDTH),
    }
    return _finish(out, path, {f"{name}.weight": shape for name, shape in shapes.items()})


def write_tiny_audio_projector(path):
    """In the style of Qwen2-Audio. Any 30 seconds become 750 tokens."""
    out = gguf.GGUFWriter(path, "clip")
    out.add_clip_has_audio_encoder(True)
    out.add_clip_projector_type("qwen2a")
    out.add_audio_embedding_length(INNER)
    out.add_audio_feed_forward_length(2 * INNER)
    out.add_audio_projection_dim(WIDTH)
    out.add_audio_block_count(1)
    out.add_audio_head_count(1)
    out.add_audio_attention_layernorm_eps(1e-5)
    out.add_audio_num_mel_bins(MELS)
    layers = {
        **{f"a.blk.0.attn_{name}": (INNER, INNER) for name in ("q", "v", "out")},
        **dict.fromkeys(["a.blk.0.ln1", "a.blk.0.ln2", "a.post_ln"], (INNER,)),
        "a.blk.0.ffn_up": (2 * INNER, INNER),
        "a.blk.0.ffn_down": (INNER, 2 * INNER),
        "mm.a.fc": (WIDTH, INNER),
    }
    shapes = {"a.position_embd.weight": (1500, INNER), "a.blk.0.attn_k.weight": (INNER, INNER)}
    for name, shape in layers.items():
        shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[:1]}
    for index, width in enumerate([MELS, INNER], 1):
        shapes |= {f"a.conv1d.{index}.weight": (INNER, width, 3), f"a.conv1d.{index}.bias": (INNER, 1)}
    return _finish(out, path, shapes)


def _finish(out, path, shapes):
    random = np.random.default_rng(0)
    for name, shape in shapes.items():
        out.add_tensor(name, random.normal(0, 0.3, shape).astype(np.float16 if len(shape) == 3 else np.float32))
    out.write_header_to_file()
    out.write_kv_data_to_file()
    out.write_tensors_to_file()
    out.close()
    return path
