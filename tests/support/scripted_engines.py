"""Serves the scripted Chrome and WebLLM engines to a Playwright context, under `/scripted/`.

In the page: `import('/scripted/chrome-script.js')`, `import('/scripted/webllm-script.js')` and
`import('/scripted/script.js')`. `/scripted/model/` is a model folder for the scripted pipeline. Its
tokenizer has one token for each byte, and its template is ChatML.
"""

import json
from pathlib import Path

HERE = Path(__file__).parent
WEBLLM = HERE.parents[1] / "node_modules/@mlc-ai/web-llm/lib/index.js"
VISION = "Phi-3.5-vision-instruct-q4f32_1-MLC"
"""The same folder, under a name that WebLLM's catalogue gives to a model that sees."""
SPECIAL = ["<|im_start|>", "<|im_end|>"]


def tokenizer():
    printable = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
    letters = [chr(code) for code in [*printable, *range(256, 512 - len(printable))]]
    byte_level = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False, "use_regex": False}
    flags = {"single_word": False, "lstrip": False, "rstrip": False, "normalized": False}
    added = [*SPECIAL, "<think>", "</think>"]
    return {
        "version": "1.0",
        "added_tokens": [
            {"id": 256 + at, "content": text, "special": text in SPECIAL, **flags} for at, text in enumerate(added)
        ],
        "pre_tokenizer": byte_level,
        "decoder": byte_level,
        "model": {"type": "BPE", "vocab": {letter: at for at, letter in enumerate(letters)}, "merges": []},
    }


CHAT_CONFIG = {
    "vocab_size": 260,
    "context_window_size": 4096,
    "sliding_window_size": -1,
    "tokenizer_files": ["tokenizer.json"],
    "tokenizer_info": {"token_postproc_method": "byte_level", "prepend_space_in_encode": False},
    "conv_template": {
        "system_template": "<|im_start|>system\n{system_message}<|im_end|>\n",
        "system_message": "",
        "render_empty_system_message": False,
        "roles": {"user": "<|im_start|>user", "assistant": "<|im_start|>assistant"},
        "role_templates": {"user": "{user_message}", "assistant": "{assistant_message}"},
        "seps": ["<|im_end|>\n"],
        "role_content_sep": "\n",
        "role_empty_sep": "\n",
        "stop_str": ["<|im_end|>", "<human>"],
        "stop_token_ids": [257],
    },
}


def scripted_library(route):
    route.fulfill(
        body=WEBLLM.read_bytes() + b"\n" + (HERE / "webllm-pipeline.js").read_bytes(), content_type="text/javascript"
    )


def serve(route):
    name = route.request.url.partition("/scripted/")[2].replace(VISION, "model")
    model = {
        "model/model.wasm": "",
        "model/resolve/main/mlc-chat-config.json": CHAT_CONFIG,
        "model/resolve/main/tokenizer.json": tokenizer(),
    }
    if name == "web-llm.js":
        scripted_library(route)
    elif name in model:
        route.fulfill(body=json.dumps(model[name]))
    elif (HERE / name).is_file():
        route.fulfill(path=HERE / name, content_type="text/javascript")
    else:
        route.fulfill(status=404)


def install(context):
    """Also swaps the copy of WebLLM that `engine: 'webllm'` loads, which needs `--enable-unsafe-webgpu`."""
    context.route("**/scripted/**", serve)
    context.route("**/vendor/@mlc-ai/web-llm@*/lib/index.js", scripted_library)


def prepare(tab, site):
    """Makes the exports of `tabside`, runs.js and the scripts globals of the tab."""
    install(tab.page.context)
    scripts = [f"/scripted/{name}.js" for name in ("script", "chrome-script", "webllm-script")]
    tab.run(
        "for (const url of arg) Object.assign(window, await import(url))", [*scripts, site.bundle(HERE / "runs.js")]
    )
    tab.run("Object.assign(window, tabside)")
    return tab
