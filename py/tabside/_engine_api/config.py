"""The options of `create_engine`: a preset and its hooks."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from .._checks import BOOLEAN, FUNCTION, RECORD, TEXT, Check, Spell, integer, number, read_record
from .._errors import TabsideError
from .._loading import LOAD_CHECKS
from .._sources.options import hub_folder
from .._turn.splitters import Tags
from .streams import THINKING_CHECKS

_FLAGS = ("supports_tools", "supports_vision", "supports_audio", "supports_thinking")
_CHECKS = {
    "model": RECORD,
    "dtype": TEXT,
    "backend": LOAD_CHECKS["backend"],
    "capabilities": RECORD,
    "chat_template": FUNCTION,
    "weights_base_url": TEXT,
    "min_gpu_memory_mb": number(0),
    "on_load_progress": FUNCTION,
}
_CAPABILITY_CHECKS = dict.fromkeys(_FLAGS, BOOLEAN) | {"context_window": integer(8), "thinking_tags": RECORD}


@dataclass(frozen=True)
class Config:
    model: dict[str, Any]
    dtype: str
    backend: str
    capabilities: dict[str, Any]
    chat_template: Callable[[list[dict[str, Any]]], Any] | None = None
    weights_base_url: str | None = None
    min_gpu_memory_mb: float | None = None
    on_load_progress: Callable[[Any], object] | None = None

    @property
    def thinking_tags(self) -> Tags | None:
        tags = self.capabilities.get("thinking_tags")
        return Tags(tags["open_tag"], tags["close_tag"]) if tags else None

    def folder_url(self, hub_url: str | None) -> str:
        return hub_folder(self.weights_base_url or hub_url, self.model["model_id"], self.model.get("revision", "main"))


def read_config(given: Any, spell: Spell = str) -> Config:
    config = read_complete(given, _CHECKS, ("model", "dtype", "backend", "capabilities"), spell)
    config["model"] = read_complete(
        config["model"], {"model_id": TEXT, "revision": TEXT}, ("model_id",), spell, "model"
    )
    able = read_complete(config["capabilities"], _CAPABILITY_CHECKS, (*_FLAGS, "context_window"), spell, "capabilities")
    if "thinking_tags" in able:
        where = f"capabilities.{spell('thinking_tags')}"
        able["thinking_tags"] = read_complete(
            able["thinking_tags"], THINKING_CHECKS, ("open_tag", "close_tag"), spell, where
        )
    config["capabilities"] = able
    return Config(**config)


def read_complete(
    given: Any, checks: Mapping[str, Check], required: tuple[str, ...], spell: Spell, where: str = ""
) -> dict[str, Any]:
    record = read_record(given, checks, spell, where)
    for name in required:
        if name not in record:
            raise TabsideError("INVALID_OPTION", f"'{where and where + '.'}{spell(name)}' is required.")
    return record
