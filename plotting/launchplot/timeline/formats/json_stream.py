"""Streams the events of a trace through the json library, a block of text at a time.

The only parsing done here is to find where a block may be cut, which events are not needed, and
where to go on after an event that the library rejects. PyTorch writes such events, so a parser
that ends at the first error cannot be used for the whole file.
"""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from launchplot.errors import InputError
from launchplot.timeline.formats.trace import NoGpuTraceError, too_large

BLOCK = 2**16  # characters
LONGEST_PIECE = 2**25  # one event, or the text before or after the list of events
UNDECODABLE = "\ufffd"

_LIST_START = re.compile(r'"traceEvents"\s*:\s*\[')
_STRING = re.compile(r'"[^"\\\n]*(?:\\.[^"\\\n]*)*"?')
_BETWEEN = re.compile(r"[\s,]*")
_AFTER_EVENT = re.compile(r"\s*[,\]{]")
_ONLY_SPACE = re.compile(r"\s*\Z")
_UNFINISHED_WORD = re.compile(r"[\w.+\\-]*\s*\Z")
_MAYBE_BOUNDARY = re.compile(r"\}\s*,\s*(?=\{)")
_NEXT_EVENT = re.compile(r'\}\s*(?:,\s*)?(?=\{(?:[^{}]|\{[^{}]*\}){0,4000}?"ph"\s*:)')
_LIST_END = re.compile(r'\}\s*(?:,\s*)?(?=\]\s*(?:\Z|\}\s*\Z|,\s*"))')
# Up to half of PyTorch's events are arrows from calls to work. Ids say the same, at less cost.
_ARROW = re.compile(r'\{\n    "ph": "[sf]", "id": [^}]*\},')
_DECODER = json.JSONDecoder()
_REJECTED = (ValueError, RecursionError)

PHASE = re.compile(r'"ph"\s*:')

_NAME_START = re.compile(r'"name"\s*:\s*"')
_NAME_END = re.compile(r'"\s*,\s*"(?:ph|cat|pid|tid|ts|dur|args)"\s*:')
_FIELD = re.compile(
    r'"(ph|cat|pid|tid|ts|dur|correlation|device|stream)"\s*:\s*'
    r'("[^"\\\x00-\x1f]{0,200}"|-?(?:0|[1-9][0-9]{0,30})(?:\.[0-9]{1,30})?)\s*[,}]'
)
_ARGUMENTS = ("correlation", "device", "stream")
_NEEDED = {"cat", "pid", "tid", "ts", "dur"}


class EventStream:
    def __init__(self, file: IO[str], path: Path, most_characters: int) -> None:
        self.repaired = self.passed_over = 0
        self._file, self._path, self._most_characters = file, path, most_characters
        self._text, self._position, self._characters = "", 0, 0
        self._around = ""  # the text before and after the list
        self._list_ended = False

    def batches(self) -> Iterator[list[Any]]:
        self._read_header()
        while not self._list_ended:
            if len(self._text) - self._position < BLOCK:
                self._read_more()
            yield self._valid_block() or self._one_by_one()

    def member(self, key: str) -> Any:
        """A value beside the list, once that has been read. None if it is absent or invalid."""
        found = re.search(rf'"{key}"\s*:\s*', self._around)
        try:
            return _DECODER.raw_decode(self._around, found.end())[0] if found else None
        except _REJECTED:
            return None

    def _read_more(self) -> bool:
        """Drops the text that has been used, and at least doubles the rest. False at the end."""
        rest = self._text[self._position :]
        if len(rest) > LONGEST_PIECE:
            raise InputError(
                f"{self._path}: not a trace of PyTorch's or JAX's profiler, or a damaged one: no "
                f"event begins within {LONGEST_PIECE // 2**20} MiB"
            )
        more = self._file.read(max(BLOCK, len(rest)))
        self._characters += len(more)
        if self._characters > self._most_characters:
            raise too_large(self._path, self._most_characters)
        self._text, self._position = rest + more, 0
        return bool(more)

    def _read_header(self) -> None:
        while not self._text.strip():
            if not self._read_more():
                raise InputError(f"{self._path}: the file is empty")
        self._text = self._text.lstrip()
        if self._text[0] == "[":
            self._position = 1
            return
        if self._text[0] != "{":
            raise InputError(f"{self._path}: not a trace: it is neither JSON nor SQLite")
        while not (found := _LIST_START.search(self._text)):
            if not self._read_more():
                raise self._without_list()
        self._around, self._position = self._text[: found.start()], found.end()

    def _without_list(self) -> InputError:
        if _open_braces(self._text) > 0:
            return self._cut_short()
        return NoGpuTraceError(
            f"{self._path}: not a trace of PyTorch's or JAX's profiler: it has no list traceEvents"
        )

    def _valid_block(self) -> list[Any]:
        """Most of the text at hand, in one call. A cut inside an event cannot pass for valid."""
        text, start = self._text, self._position
        cuts = list(_MAYBE_BOUNDARY.finditer(text, max(start, len(text) - BLOCK // 16)))
        if not cuts or text.find(UNDECODABLE, start) >= 0:
            return []
        block = _ARROW.sub("", text[start : cuts[-1].start() + 1])
        try:
            events: list[Any] = json.loads(f"[{block}]")
        except _REJECTED:
            return []
        self._position = cuts[-1].end()
        return events

    def _one_by_one(self) -> list[Any]:
        events: list[Any] = []
        while not self._list_ended:
            self._skip_separators()
            if events and len(self._text) - self._position < BLOCK // 2:
                break
            if self._text[self._position] == "]":
                self._end_list()
            elif (event := self._next_event()) is not None:
                events.append(event)
        self._skip_separators()
        return events

    def _skip_separators(self) -> None:
        while not self._list_ended:
            if between := _BETWEEN.match(self._text, self._position):
                self._position = between.end()
            if self._position < len(self._text):
                return
            if not self._read_more():
                raise self._cut_short()

    def _next_event(self) -> Any:
        while True:
            text, start = self._text, self._position
            try:
                event, end = _DECODER.raw_decode(text, start)
            except _REJECTED as error:
                if not _ran_out_of_text(error):
                    return self._repair(self._end_of_invalid_event())
            else:
                if _AFTER_EVENT.match(text, end):
                    self._position = end
                    self.repaired += text.find(UNDECODABLE, start, end) >= 0
                    return event
                if not _ONLY_SPACE.match(text, end):  # A brace in its name ended it early.
                    return self._repair(self._end_of_invalid_event())
            if not self._read_more():
                raise self._cut_short()

    def _end_of_invalid_event(self) -> int:
        end = self._next_boundary() or _LIST_END.search(self._text, self._position)
        if end is None:
            raise self._cut_short()
        return end.end()

    def _next_boundary(self) -> re.Match[str] | None:
        """Where another event follows. Finding none leaves the rest of the file at hand."""
        while not (found := _NEXT_EVENT.search(self._text, self._position)):
            if not self._read_more():
                break
        return found

    def _repair(self, end: int) -> Any:
        piece, self._position = self._text[self._position : end], end
        event = repair(piece)
        self.repaired += event is not None
        self.passed_over += max(len(PHASE.findall(piece)), 1) - (event is not None)
        return event

    def _end_list(self) -> None:
        """Takes the bracket at hand for the end of the list, unless events follow it."""
        following = self._next_boundary()
        if _LIST_START.search(self._text, self._position):
            raise InputError(f"{self._path}: holds several traces; give each as its own file")
        if following:
            self._repair(following.end())
            return
        footer = self._text[self._position :]
        # The text before the list is whole, even where a stray quote unbalances it.
        if self._around and _open_braces("{" + footer) > 0:
            raise self._cut_short()
        self.passed_over += len(PHASE.findall(footer))
        self._around += footer
        self._list_ended = True

    def _cut_short(self) -> InputError:
        return InputError(
            f"{self._path}: truncated: the file is cut short after {self._characters:,} "
            "characters; the profiler did not finish writing it, or a copy did not finish"
        )


def _open_braces(text: str) -> int:
    structure = _STRING.sub("", text)
    return structure.count("{") - structure.count("}")


def _ran_out_of_text(error: Exception) -> bool:
    """The library points at the start of an unfinished string, literal or number."""
    if not isinstance(error, json.JSONDecodeError):
        return False
    return error.msg.startswith("Unterminated") or bool(
        _UNFINISHED_WORD.match(error.doc, error.pos)
    )


def repair(text: str) -> dict[str, Any] | None:
    """None unless the text is one event, and each field that it needs is plain to read."""
    start = _NAME_START.search(text)
    end = _NAME_END.search(text, start.end()) if start else None
    if not start or not end or len(PHASE.findall(text)) != 1:
        return None
    event: dict[str, Any] = {"name": text[start.end() : end.start()]}
    for key, value in _FIELD.findall(text[: start.start()] + text[end.start() + 1 :]):
        event.setdefault(key, json.loads(value))
    if "ph" not in event or (event["ph"] == "X" and not event.keys() >= _NEEDED):
        return None
    event["args"] = {key: event.pop(key) for key in _ARGUMENTS if key in event}
    return event
