"""Names for a few small models, with each engine's files. Sizes are estimates, in megabytes."""

from __future__ import annotations

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Entry:
    name: str
    gguf: tuple[str, str, int]
    """The repository, the file and its size."""
    embedding_mb: int
    """The largest tensor, at half precision. A GPU must hold it in one buffer."""
    mmproj: str | None = None
    """A projector beside the GGUF file, counted in its size."""
    onnx: str | None = None
    onnx_mb: dict[str, int] = field(default_factory=dict)
    webllm: str | None = None
    """WebLLM's id, with `{}` where it says f16 or f32."""


CATALOGUE = (
    Entry(
        "HuggingFaceTB/SmolLM2-135M-Instruct",
        ("bartowski/SmolLM2-135M-Instruct-GGUF", "SmolLM2-135M-Instruct-Q8_0.gguf", 145),
        embedding_mb=57,
        onnx="HuggingFaceTB/SmolLM2-135M-Instruct",
        onnx_mb={"q4f16": 118, "q4": 182, "fp32": 540},
        webllm="SmolLM2-135M-Instruct-q0{}-MLC",
    ),
    Entry(
        "HuggingFaceTB/SmolLM2-360M-Instruct",
        ("HuggingFaceTB/SmolLM2-360M-Instruct-GGUF", "smollm2-360m-instruct-q8_0.gguf", 386),
        embedding_mb=95,
        onnx="HuggingFaceTB/SmolLM2-360M-Instruct",
        onnx_mb={"q4f16": 273, "q4": 388, "fp32": 1450},
        webllm="SmolLM2-360M-Instruct-q0{}-MLC",
    ),
    Entry(
        "HuggingFaceTB/SmolLM2-1.7B-Instruct",
        ("HuggingFaceTB/SmolLM2-1.7B-Instruct-GGUF", "smollm2-1.7b-instruct-q4_k_m.gguf", 1060),
        embedding_mb=202,
        webllm="SmolLM2-1.7B-Instruct-q4{}_1-MLC",
    ),
    Entry(
        "HuggingFaceTB/SmolVLM-500M-Instruct",
        ("ggml-org/SmolVLM-500M-Instruct-GGUF", "SmolVLM-500M-Instruct-Q8_0.gguf", 546),
        embedding_mb=95,
        mmproj="mmproj-SmolVLM-500M-Instruct-Q8_0.gguf",
    ),
    Entry(
        "Qwen/Qwen2.5-0.5B-Instruct",
        ("Qwen/Qwen2.5-0.5B-Instruct-GGUF", "qwen2.5-0.5b-instruct-q4_k_m.gguf", 491),
        embedding_mb=273,
        onnx="onnx-community/Qwen2.5-0.5B-Instruct",
        onnx_mb={"q4f16": 483, "q4": 786},
        webllm="Qwen2.5-0.5B-Instruct-q4{}_1-MLC",
    ),
    Entry(
        "Qwen/Qwen2.5-1.5B-Instruct",
        ("Qwen/Qwen2.5-1.5B-Instruct-GGUF", "qwen2.5-1.5b-instruct-q4_k_m.gguf", 1120),
        embedding_mb=467,
        webllm="Qwen2.5-1.5B-Instruct-q4{}_1-MLC",
    ),
    Entry(
        "Qwen/Qwen3-0.6B",
        ("Qwen/Qwen3-0.6B-GGUF", "Qwen3-0.6B-Q8_0.gguf", 639),
        embedding_mb=312,
        onnx="onnx-community/Qwen3-0.6B-ONNX",
        onnx_mb={"q4f16": 570, "q4": 919},
        webllm="Qwen3-0.6B-q4{}_1-MLC",
    ),
    Entry(
        "Qwen/Qwen3-1.7B",
        ("bartowski/Qwen_Qwen3-1.7B-GGUF", "Qwen_Qwen3-1.7B-Q4_K_M.gguf", 1280),
        embedding_mb=623,
        webllm="Qwen3-1.7B-q4{}_1-MLC",
    ),
    Entry(
        "Qwen/Qwen3-4B",
        ("Qwen/Qwen3-4B-GGUF", "Qwen3-4B-Q4_K_M.gguf", 2500),
        embedding_mb=778,
        webllm="Qwen3-4B-q4{}_1-MLC",
    ),
    Entry("google/gemma-3-270m-it", ("ggml-org/gemma-3-270m-it-GGUF", "gemma-3-270m-it-Q8_0.gguf", 292), 336),
    Entry("google/gemma-3-1b-it", ("ggml-org/gemma-3-1b-it-GGUF", "gemma-3-1b-it-Q4_K_M.gguf", 806), 604),
)

# After Chrome's model, best first. These answer without a reasoning block, which a short context has no room for.
GPU_DEFAULTS = ("Qwen/Qwen2.5-1.5B-Instruct", "Qwen/Qwen2.5-0.5B-Instruct")
CPU_DEFAULT = "HuggingFaceTB/SmolLM2-360M-Instruct"


def find(name: str) -> Entry | None:
    """In any letter case, with or without the publisher."""
    wanted = name.lower()
    return next(
        (entry for entry in CATALOGUE if wanted in (entry.name.lower(), entry.name.lower().partition("/")[2])), None
    )
