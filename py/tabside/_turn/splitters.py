"""Stream parsers for markers in a model's text.

Each gives the same result wherever its input is cut, and holds back only what may yet become a marker.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from .._engine.protocol import RawCall
from .._json import to_text
from .._schema import parse_json


@dataclass(frozen=True)
class Tags:
    open: str
    close: str


class _Scanner:
    """Finds the marker that ends earliest. The markers to look for may change after each one."""

    def __init__(self) -> None:
        self._text = ""
        self._at = 0

    def add(self, text: str) -> None:
        self._text = self._text[self._at :] + text
        self._at = 0

    def next(self, markers: Iterable[str]) -> tuple[str, str | None]:
        """The text that is safe to pass on, and the marker after it, if any."""
        text, at = self._text, self._at
        start = end = len(text)
        found = None
        for marker in markers:
            index = text.find(marker, at, end)
            if index >= 0 and (found is None or (index + len(marker), index) < (end, start)):
                start, end, found = index, index + len(marker), marker
        if found is None:
            start = end = min((self._open_end(marker) for marker in markers), default=end)
        self._at = end
        return text[at:start], found

    def rest(self) -> str:
        rest, self._text, self._at = self._text[self._at :], "", 0
        return rest

    def _open_end(self, marker: str) -> int:
        text = self._text
        index = text.find(marker[0], max(self._at, len(text) - len(marker) + 1))
        while index >= 0 and not marker.startswith(text[index:]):
            index = text.find(marker[0], index + 1)
        return len(text) if index < 0 else index


class StopStrings:
    """Passes text on up to the first stop string, which is dropped with all that follows."""

    def __init__(self, strings: tuple[str, ...]) -> None:
        self._strings = strings
        self._scanner = _Scanner()
        self.hit = False

    def feed(self, text: str) -> str:
        if self.hit or not self._strings:
            return "" if self.hit else text
        self._scanner.add(text)
        text, marker = self._scanner.next(self._strings)
        self.hit = marker is not None
        return text

    def flush(self) -> str:
        return "" if self.hit else self._scanner.rest()


class TagSplitter:
    """Tells text between tags from text outside them. Pieces are `(inside, text, closed)`; tags are dropped.

    `strip` lists more markers to drop outside. With `leading_only`, only a tag that begins the text counts.
    """

    def __init__(
        self, tags: Tags, *, inside: bool = False, strip: Iterable[str] = (), leading_only: bool = False
    ) -> None:
        self._tags = tags
        self._outside = [marker for marker in (tags.open, *strip) if marker]
        self._leading_only = leading_only
        self._scanner = _Scanner()
        self.inside = inside

    def feed(self, text: str) -> Iterator[tuple[bool, str, bool]]:
        self._scanner.add(text)
        while True:
            inside = self.inside
            text, marker = self._scanner.next([self._tags.close] if inside else self._outside)
            if self._leading_only and not inside and text.strip():
                self._outside = []
                text, marker = text + (marker or "") + self._scanner.rest(), None
            if text or (inside and marker):
                yield inside, text, inside and marker is not None
            if marker is None:
                return
            self.inside = not inside and marker == self._tags.open

    def flush(self) -> Iterator[tuple[bool, str, bool]]:
        if rest := self._scanner.rest():
            yield self.inside, rest, False


class EnvelopeSplitter:
    """Takes tool calls, written as JSON between tags, out of text."""

    def __init__(self, tags: Tags) -> None:
        self._splitter = TagSplitter(tags)
        self._body: list[str] = []

    @property
    def inside(self) -> bool:
        return self._splitter.inside

    def feed(self, text: str) -> Iterator[str | RawCall]:
        return self._sort(self._splitter.feed(text))

    def flush(self) -> Iterator[str | RawCall]:
        """An envelope that was never closed is still read."""
        yield from self._sort(self._splitter.flush())
        if self._body:
            yield self._call()

    def _sort(self, pieces: Iterable[tuple[bool, str, bool]]) -> Iterator[str | RawCall]:
        for inside, text, closed in pieces:
            if not inside:
                yield text
                continue
            self._body.append(text)
            if closed:
                yield self._call()

    def _call(self) -> RawCall:
        body, self._body = "".join(self._body), []
        return read_envelope(body)


def read_envelope(body: str) -> RawCall:
    """An unreadable envelope gives a call with no name, and its whole text as arguments."""
    try:
        call = parse_json(body)
    except ValueError:
        return RawCall("", body)
    if not (isinstance(call, dict) and isinstance(call.get("name"), str)):
        return RawCall("", body)
    arguments = call.get("arguments", call.get("parameters", {}))
    # Some models were trained on chat APIs' logs, where the arguments are JSON inside a string.
    return RawCall(call["name"], arguments if isinstance(arguments, str) else to_text(arguments))
