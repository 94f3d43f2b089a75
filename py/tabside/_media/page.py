"""The `media` option as `js/media.ts` sends it."""

from __future__ import annotations

from typing import Any

from .resolvers import PageResolver


def page_media(media: dict[str, Any]) -> dict[str, Any]:
    resolve = media.get("resolve")
    if not (isinstance(resolve, dict) and "$function" in resolve):
        return media
    return media | {"resolve": PageResolver(resolve["$function"])}
