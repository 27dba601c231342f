"""Demangles names, and shortens them so that different names still read differently."""

import ctypes
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache
from os.path import commonprefix

from rich.cells import cell_len, set_cell_size

LIBRARIES = ("libstdc++.so.6", "libc++abi.dylib")
LONGEST_SYMBOL = 4096
# GCC before 13 cannot read the 16-bit floats. Decimal floats, which no GPU has, stand in for them.
STAND_INS = (("DF16b", "Df", "decimal32", "__bf16"), ("DF16_", "Dd", "decimal64", "_Float16"))
_LENGTH = re.compile(r"[1-9][0-9]{0,3}")

_NAMESPACE = re.compile(r"(\(anonymous namespace\)|<unnamed>|\b[A-Za-z_]\w{0,80})::")
_CAST = re.compile(r"\((?:unsigned )?(?:int|long|bool)\)(?=-?\d)")
_WORD_AT_END = re.compile(r"[A-Za-z0-9]{0,12}\Z")
LONGEST_NAME = 5000


def demangled(name: str) -> str:
    if not name.startswith("_Z") or not name.isascii():
        return name
    return _by_library(name) or _function_alone(name)


def _function_alone(symbol: str) -> str:
    """The library declines long or very new symbols. Their arguments stay as they are."""
    parts, position = [], len("_ZN" if symbol.startswith("_ZN") else "_Z")
    while length := _LENGTH.match(symbol, position):
        position = length.end() + int(length[0])
        parts.append(symbol[length.end() : position])
    if not parts or position >= len(symbol):
        return symbol
    return f"{'::'.join(parts)}<{symbol[position:].removeprefix('I')}>"


def _by_library(name: str) -> str | None:
    library = _library()
    if library is None or len(name) > LONGEST_SYMBOL:
        return None
    symbol = name
    for code, stand_in, _, _ in STAND_INS:
        symbol = symbol.replace(code, stand_in)
    demangle = library["__cxa_demangle"]
    demangle.restype = ctypes.c_void_p
    result = demangle(symbol.encode(), None, None, None)
    if not result:
        return None
    text = ctypes.string_at(result).decode(errors="replace")
    library.free(ctypes.c_void_p(result))
    for _, _, stand_in, meant in STAND_INS:
        text = text.replace(stand_in, meant)
    return text


@cache
def _library() -> ctypes.CDLL | None:
    for name in LIBRARIES:
        try:
            return ctypes.CDLL(name)
        except OSError:
            continue
    return None


def plain_kernel(name: str) -> str:
    """Without its return type, namespaces and parameters."""
    text = name[:LONGEST_NAME]
    if text.startswith(("Memcpy", "Memset")):
        return text
    text = _CAST.sub("", _NAMESPACE.sub("", text.removeprefix("void ")))
    depth = 0
    for position, character in enumerate(text):
        depth += (character == "<") - (character == ">")
        if character == "(" and depth == 0 and position:
            return text[:position].rstrip()
    return text


def short_kernels(names: Sequence[str], width: int) -> list[str]:
    """Overloads, and namesakes in other namespaces, keep their whole names to differ by."""
    plain = [plain_kernel(name) for name in names]
    uses = Counter(plain)
    return distinct_names(
        [short if uses[short] == 1 else name for short, name in zip(plain, names, strict=True)],
        width,
    )


def distinct_names(names: Sequence[str], width: int) -> list[str]:
    """Names that would be cut alike keep their beginning, and the place where they differ."""
    labels = [cut(name, width) for name in names]
    for _ in range(3):
        for rows in _alike(labels):
            shared = commonprefix([names[row] for row in rows])
            word = _WORD_AT_END.search(shared)
            start = word.start() if word else len(shared)
            for row in rows:
                if cell_len(names[row]) > width:
                    head = set_cell_size(names[row], width // 2 - 1)
                    labels[row] = cut(f"{head}…{names[row][start:]}", width)
    for rows in _alike(labels):
        for number, row in enumerate(rows, 1):
            labels[row] = f"{cut(labels[row], width - len(str(number)) - 2)} #{number}"
    return labels


def cut(text: str, width: int) -> str:
    """To so many columns of a terminal, where some characters take two."""
    text = text[: 4 * width]
    return text if cell_len(text) <= width else set_cell_size(text, width - 1).rstrip() + "…"


def _alike(labels: list[str]) -> list[list[int]]:
    rows = defaultdict(list)
    for row, label in enumerate(labels):
        rows[label].append(row)
    return [each for each in rows.values() if len(each) > 1]
