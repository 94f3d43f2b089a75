"""The tiny llama as Transformers.js folders: for text, and with a toy encoder for images or for sound."""

import json

import numpy as np
import onnx
from onnx import numpy_helper, parser

from tabside.cli.pack_onnx import write_onnx

from .tiny_model import CHATML, CONTROL, WIDTH, write_checkpoint

PLACEHOLDER = CONTROL[0]
MEDIA_TEMPLATE = CHATML.replace(
    "{{ '<|im_start|>' + message['role'] + '\n' + message['content'] + '<|im_end|>\n' }}",
    "{{ '<|im_start|>' + message['role'] + '\n' }}"
    "{% if message['content'] is string %}{{ message['content'] }}{% else %}{% for part in message['content'] %}"
    f"{{{{ part['text'] if part['type'] == 'text' else '{PLACEHOLDER}' }}}}"
    "{% endfor %}{% endif %}{{ '<|im_end|>\n' }}",
)

# Each encoder cuts its input into four rows and projects them, so it gives four tokens.
SENSES = {
    "image": {
        "graph": ("vision_encoder", "float[1,3,8,8] pixel_values", "image_features", 48),
        "config": {"architectures": ["LlavaForConditionalGeneration"], "model_type": "llava", "image_token_index": 0},
        "processor": {"image_token": PLACEHOLDER, "patch_size": 4, "num_additional_image_tokens": 0},
        "preprocessor": {
            "processor_class": "LlavaProcessor",
            "image_processor_type": "CLIPImageProcessor",
            "do_resize": True,
            "size": {"height": 8, "width": 8},
        },
    },
    "audio": {  # For clips of a tenth of a second.
        "graph": ("audio_encoder", "float[1,8,10] audio_values", "audio_features", 20),
        "config": {"architectures": ["UltravoxModel"], "model_type": "ultravox", "ignore_index": 0},
        "processor": {"audio_placeholder": PLACEHOLDER, "encoder_ds_factor": 320, "stack_factor": 2},
        "preprocessor": {
            "processor_class": "UltravoxProcessor",
            "feature_extractor_type": "WhisperFeatureExtractor",
            "feature_size": 8,
            "hop_length": 160,
            "n_fft": 400,
            "n_samples": 1600,
            "nb_max_frames": 10,
            "sampling_rate": 16_000,
        },
    },
}


def write_tiny_onnx(folder, **options):
    """Takes the options of `write_checkpoint`, and returns `folder`."""
    write_onnx(write_checkpoint(folder / "checkpoint", **options), folder)
    return folder


def write_awkward_onnx(folder):
    """Unlike the usual one, it has a SentencePiece tokenizer, logits for every position, and recurrent state."""
    write_tiny_onnx(folder)
    path = folder / "onnx/model.onnx"
    model = onnx.load(path, load_external_data=False)
    (keep,) = [value for value in model.graph.input if value.name == "num_logits_to_keep"]
    model.graph.initializer.append(numpy_helper.from_array(np.array(0, np.int64), keep.name))
    model.graph.input.remove(keep)
    model.graph.node.append(onnx.helper.make_node("Identity", ["inputs_embeds"], ["present_conv.0"]))
    model.graph.output.append(onnx.helper.make_tensor_value_info("present_conv.0", onnx.TensorProto.FLOAT, None))
    path.write_bytes(model.SerializeToString())

    letters = [chr(byte) if 32 < byte < 127 else "▁" if byte == 32 else f"<0x{byte:02X}>" for byte in range(256)]
    tokenizer = json.loads((folder / "tokenizer.json").read_text())
    tokenizer["model"]["vocab"] = {text: i for i, text in enumerate([*CONTROL, *letters, "th", "the", "in", "er"])}
    tokenizer["model"]["byte_fallback"] = True
    tokenizer["pre_tokenizer"] = {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "first"}
    tokenizer["decoder"] = {"type": "ByteFallback"}
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    return folder


def write_tiny_onnx_with(sense, folder):
    """A model that takes an "image" or "audio" part."""
    write_tiny_onnx(folder, chat_template=MEDIA_TEMPLATE)
    whole = onnx.load(folder / "onnx/model.onnx")
    embeds = onnx.helper.make_tensor_value_info("inputs_embeds", onnx.TensorProto.FLOAT, ["batch", "length", WIDTH])
    whole.graph.value_info.append(embeds)
    parts = onnx.utils.Extractor(whole)
    inputs = ["inputs_embeds", *(value.name for value in whole.graph.input[1:])]
    onnx.save(parts.extract_model(["input_ids"], ["inputs_embeds"]), folder / "onnx/embed_tokens.onnx")
    decoder = parts.extract_model(inputs, [value.name for value in whole.graph.output])
    onnx.save(decoder, folder / "onnx/decoder_model_merged.onnx")

    name, source, result, row = SENSES[sense]["graph"]
    encoder = parser.parse_model(f"""<ir_version: 10, opset_import: ["": 21]>
        encoder ({source}) => (float[1,4,{WIDTH}] {result}) <int64[3] shape = {{1, 4, {row}}}> {{
            rows = Reshape({source.split()[1]}, shape)
            {result} = MatMul(rows, projection)
        }}""")
    projection = np.random.default_rng(0).normal(size=(row, WIDTH)).astype(np.float32)
    encoder.graph.initializer.append(numpy_helper.from_array(projection, "projection"))
    onnx.save(encoder, folder / f"onnx/{name}.onnx")

    text_config = json.loads((folder / "checkpoint/config.json").read_text())
    (folder / "config.json").write_text(json.dumps({**SENSES[sense]["config"], "text_config": text_config}))
    for kind in ("processor", "preprocessor"):
        (folder / f"{kind}_config.json").write_text(json.dumps(SENSES[sense][kind]))
    return folder
