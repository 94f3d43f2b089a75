"""Writes a byte-level BPE tokenizer and its chat template into a GGUF file."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from gguf import GGUFWriter, TokenType

from .._errors import TabsideError
from .checkpoint import read_json, unsupported

_CONTRACTIONS = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|"
_REST = r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"

# llama.cpp knows ways of splitting text by name alone, and a wrong name gives wrong tokens with no error.
SPLITTERS = {
    ("words",): "gpt-2",
    ("digits", "words"): "smollm",
    (_CONTRACTIONS + r"\p{N}{1,3}" + _REST, "bytes"): "llama-bpe",
    (_CONTRACTIONS + r"\p{N}" + _REST, "bytes"): "qwen2",
}


def _step(step: dict[str, Any]) -> str:
    match step:
        case {"type": "ByteLevel", "add_prefix_space": False}:
            return "words" if step.get("use_regex", True) else "bytes"
        case {"type": "Digits", "individual_digits": True}:
            return "digits"
        case {"type": "Split", "pattern": {"Regex": str(pattern)}, "behavior": "Isolated"}:
            return pattern
    return "unknown"


def _splitter(tokenizer: dict[str, Any]) -> str:
    pre = tokenizer.get("pre_tokenizer") or {}
    name = SPLITTERS.get(tuple(map(_step, pre.get("pretokenizers", [pre]))))
    if (
        name is None
        or tokenizer["model"].get("type") != "BPE"
        or tokenizer.get("normalizer") not in (None, {"type": "NFC"})
    ):
        raise unsupported(
            "this tokenizer: it takes byte-level BPE that splits text as GPT-2, SmolLM, Llama 3 or Qwen 2 does"
        )
    return name


def add_vocabulary(out: GGUFWriter, folder: Path, size: int) -> None:
    tokenizer = read_json(folder / "tokenizer.json")
    out.add_tokenizer_model("gpt2")
    out.add_tokenizer_pre(_splitter(tokenizer))

    known = {index: (text, TokenType.NORMAL) for text, index in tokenizer["model"]["vocab"].items()}
    for token in tokenizer.get("added_tokens", []):
        known[token["id"]] = token["content"], TokenType.CONTROL if token["special"] else TokenType.USER_DEFINED
    if max(known) >= size:
        raise TabsideError("INVALID_MODEL", f"tokenizer.json has more tokens than the {size} that config.json gives.")
    # Embedding tables are often padded past the last token.
    tokens = [known.get(index, (f"[PAD{index}]", TokenType.UNUSED)) for index in range(size)]
    out.add_token_list([text for text, _ in tokens])
    out.add_token_types([kind for _, kind in tokens])
    out.add_token_merges([pair if isinstance(pair, str) else " ".join(pair) for pair in tokenizer["model"]["merges"]])
    _add_chat_settings(out, folder, {text: index for index, (text, _) in known.items()})


def _add_chat_settings(out: GGUFWriter, folder: Path, ids: dict[str, int]) -> None:
    settings = read_json(folder / "tokenizer_config.json")
    file = folder / "chat_template.jinja"
    template = file.read_text(encoding="utf-8-sig") if file.exists() else settings.get("chat_template")
    if not template:
        raise unsupported("a model without a chat template: choose its instruction-tuned form")
    out.add_chat_template(template)
    out.add_add_bos_token(bool(settings.get("add_bos_token")))
    roles = {"bos": out.add_bos_token_id, "eos": out.add_eos_token_id, "unk": out.add_unk_token_id}
    for role, add in roles.items():
        if token := settings.get(f"{role}_token"):
            add(ids[token if isinstance(token, str) else token["content"]])
