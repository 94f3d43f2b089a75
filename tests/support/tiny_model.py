"""A llama with seeded random weights: real to an engine, made in milliseconds, and with nothing to say.

Each byte is a token, plus the few MERGES. Left alone, it writes printable ASCII and does not stop by itself.
"""

import json

import numpy as np
from gguf.vocab import bytes_to_unicode
from safetensors.numpy import save_file

from tabside.cli.pack_gguf import write_gguf

CHATML = (
    "{% for message in messages %}"
    "{{ '<|im_start|>' + message['role'] + '\n' + message['content'] + '<|im_end|>\n' }}"
    "{% endfor %}"
    "{% if add_generation_prompt %}{{ '<|im_start|>assistant\n' }}{% endif %}"
)
CONTROL = ["<|endoftext|>", "<|im_start|>", "<|im_end|>"]
MERGES = ["t h", "th e", "i n", "e r"]
WIDTH, HEADS, KV_HEADS, INNER, LAYERS = 64, 4, 2, 128, 2


def _tokenizer(tokens):
    byte_level = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True, "use_regex": True}
    flags = {"single_word": False, "lstrip": False, "rstrip": False, "normalized": False, "special": True}
    return {
        "version": "1.0",
        "added_tokens": [{"id": index, "content": text, **flags} for index, text in enumerate(CONTROL)],
        "normalizer": None,
        "pre_tokenizer": byte_level,
        "post_processor": None,
        "decoder": byte_level,
        "model": {"type": "BPE", "vocab": {text: index for index, text in enumerate(tokens)}, "merges": MERGES},
    }


def _weights(spoken, seed):
    random = np.random.default_rng(seed)

    def matrix(rows, columns):
        return random.normal(0, columns**-0.5, (rows, columns)).astype(np.float32)

    ones = np.ones(WIDTH, np.float32)
    weights = {
        "model.embed_tokens": matrix(len(spoken), WIDTH) * 4,
        "model.norm": ones,
        # A row of zeros gives a logit of zero, far below the best of the others.
        "lm_head": matrix(len(spoken), WIDTH) * 6 * np.array(spoken, np.float32)[:, None],
    }
    for index in range(LAYERS):
        layer = {
            "input_layernorm": ones,
            "post_attention_layernorm": ones,
            "self_attn.q_proj": matrix(WIDTH, WIDTH),
            "self_attn.k_proj": matrix(WIDTH * KV_HEADS // HEADS, WIDTH),
            "self_attn.v_proj": matrix(WIDTH * KV_HEADS // HEADS, WIDTH),
            "self_attn.o_proj": matrix(WIDTH, WIDTH),
            "mlp.gate_proj": matrix(INNER, WIDTH),
            "mlp.up_proj": matrix(INNER, WIDTH),
            "mlp.down_proj": matrix(WIDTH, INNER),
        }
        weights |= {f"model.layers.{index}.{name}": value for name, value in layer.items()}
    return {f"{name}.weight": value for name, value in weights.items()}


def write_checkpoint(folder, *, seed=0, chat_template=CHATML, context_size=4096, ascii_only=True):
    """Writes the model as a publisher would. Without `ascii_only` it also writes any byte and control token."""
    alphabet = bytes_to_unicode()
    tokens = [*CONTROL, *(alphabet[byte] for byte in range(256)), *(merge.replace(" ", "") for merge in MERGES)]
    printable = [*(False for _ in CONTROL), *(32 <= byte < 127 for byte in range(256)), *(True for _ in MERGES)]
    files = {
        "config.json": {
            "architectures": ["LlamaForCausalLM"],
            "model_type": "llama",
            "hidden_act": "silu",
            "hidden_size": WIDTH,
            "intermediate_size": INNER,
            "num_attention_heads": HEADS,
            "num_key_value_heads": KV_HEADS,
            "num_hidden_layers": LAYERS,
            "max_position_embeddings": context_size,
            "rms_norm_eps": 1e-5,
            "rope_theta": 10_000,
            "tie_word_embeddings": False,
            "vocab_size": len(tokens),
            "bos_token_id": 1,
            "eos_token_id": 2,
        },
        "generation_config.json": {"bos_token_id": 1, "eos_token_id": 2},
        "tokenizer.json": _tokenizer(tokens),
        "tokenizer_config.json": {
            "tokenizer_class": "GPT2Tokenizer",
            "bos_token": "<|im_start|>",
            "eos_token": "<|im_end|>",
            "chat_template": chat_template,
        },
    }
    folder.mkdir(parents=True, exist_ok=True)
    for name, value in files.items():
        (folder / name).write_text(json.dumps(value))
    save_file(_weights([flag or not ascii_only for flag in printable], seed), folder / "model.safetensors")
    return folder


def write_tiny_gguf(folder, **options):
    """Takes the options of `write_checkpoint`, and returns the path of a GGUF file in `folder`."""
    return write_gguf(write_checkpoint(folder, **options), folder, "f32")[0]
