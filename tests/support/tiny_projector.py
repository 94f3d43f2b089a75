"""A Gemma 3 style vision projector with random weights, which turns any image into four tokens for the tiny model."""

import gguf
import numpy as np

from .tiny_model import WIDTH

SIZE, PATCH, INNER = 32, 4, 32


def write_tiny_projector(path):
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
    random = np.random.default_rng(0)
    for name, shape in shapes.items():
        out.add_tensor(f"{name}.weight", random.normal(0, 0.3, shape).astype(np.float32))
    out.write_header_to_file()
    out.write_kv_data_to_file()
    out.write_tensors_to_file()
    out.close()
    return path
