"""A model that says "OK." and stops, served in place of every model that an example names.

Its weights are a table from the last token to the next, so real engines run it. Under a grammar it takes a short way
through: a string is "OK.", a number is 1, and a list of objects has one.
"""

import json
import re

import numpy as np
import onnx
from gguf.vocab import bytes_to_unicode
from safetensors.numpy import load_file, save_file

from tabside.cli.pack_gguf import write_gguf
from tabside.cli.pack_onnx import write_onnx

from .scripted_engines import CHAT_CONFIG, tokenizer
from .tiny_model import WIDTH, write_checkpoint
from .tiny_projector import write_tiny_projector

ANSWER = "OK."
FOLLOWS = {"\n": "O", '"': "O", "O": "K", "K": ".", "[": "{", ">": "<"}
# The gaps are too wide for sampling or a repetition penalty to change the order.
OTHERWISE = {"<|im_end|>": 200, '"': 150, "}": 110, "]": 80, ",": 55, "1": 30, "/": 15}


def write_stand_in(folder):
    """Writes the model as ONNX, and as `model.gguf` with the projector `mmproj.gguf`."""
    checkpoint = write_checkpoint(folder / "checkpoint", context_size=32768)
    ids = json.loads((checkpoint / "tokenizer.json").read_text())["model"]["vocab"]
    ids |= {chr(byte): ids[letter] for byte, letter in bytes_to_unicode().items() if byte < 128}
    weights = load_file(checkpoint / "model.safetensors")
    for name, value in weights.items():
        value[:] = "norm" in name
    state, logits = np.zeros(len(weights["lm_head.weight"]), int), weights["lm_head.weight"]
    for token, logit in OTHERWISE.items():
        logits[ids[token]] = logit
    for index, (token, following) in enumerate(FOLLOWS.items(), 1):
        state[ids[token]] = index
        logits[ids[following], index] = 400
    logits /= WIDTH**0.5  # the length of a normalised state
    weights["model.embed_tokens.weight"][np.arange(len(state)), state] = 1
    save_file(weights, checkpoint / "model.safetensors")
    write_onnx(checkpoint, folder)
    config = json.loads((folder / "config.json").read_text())
    # One file answers for every dtype, so it must hold its own weights.
    onnx.save(onnx.load(folder / "onnx/model.onnx"), folder / "onnx/model.onnx")
    del config["transformers.js_config"]["use_external_data_format"]
    (folder / "config.json").write_text(json.dumps(config))
    write_gguf(checkpoint, folder, "f32")[0].rename(folder / "model.gguf")
    write_tiny_projector(folder / "mmproj.gguf")
    return folder


def intercept_models(context, folder):
    """Answers for the hub, for WebLLM's compiled models and for `/models/`. Nothing reaches another host."""

    def answer(route):
        url = route.request.url
        name = url.rpartition("/")[2]
        if "-MLC/" in url or "binary-mlc-llm-libs" in url:
            made = {"mlc-chat-config.json": CHAT_CONFIG, "tokenizer.json": tokenizer()}
            return route.fulfill(json=made.get(name, ""), headers={"Access-Control-Allow-Origin": "*"})
        if name.endswith(".gguf"):
            name = "mmproj.gguf" if "mmproj" in name else "model.gguf"
        file = folder / ("onnx/model.onnx" if name.endswith(".onnx") else name)
        found = {"path": file} if file.is_file() else {"status": 404}
        route.fulfill(**found, headers={"Access-Control-Allow-Origin": "*"})

    context.route(re.compile(r"^https://"), lambda route: route.abort())
    context.route(re.compile(r"^https://(huggingface\.co|raw\.githubusercontent\.com)/|/models/"), answer)
