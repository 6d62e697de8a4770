"""The rows of a JSON Lines file from any offset, in bounded memory, while it is being written."""

from __future__ import annotations

import json

from jiter import from_json

from plateau_core.errors import PlateauError, from_os_error
from plateau_core.files import open_regular

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from io import BufferedReader
    from typing import Any

LONG_LINE_BYTES = 2 * 1024 * 1024  # beyond this, a line's strings are cut as it is read
KEPT_STRING_BYTES = 64 * 1024
MAX_LINE_BYTES = 4 * 1024 * 1024  # what may be left after that
_BLOCK_BYTES = 128 * 1024
_FIRST_BLOCK_BYTES = 2 * 1024  # for a reader that wants only the opening
_WIDE_STARTS = (b"\xff\xfe", b"\xfe\xff", b"{\0", b"\0{")


class JsonLine:
    def __init__(self, start: int, end: int, row: dict[str, Any] | None, fault: str = "") -> None:
        self.start = start
        self.end = end
        self.row = row  # None for a blank or faulty line
        self.fault = fault


def read_lines(path: str, offset: int = 0, ahead: int = _BLOCK_BYTES) -> Iterator[JsonLine]:
    """Each whole line from `offset` on. A half-written last line is left for later.

    The file is closed between blocks, since a session's hundreds of files are read side by side.
    """
    size = min(ahead, _FIRST_BLOCK_BYTES)
    while block := _read_block(path, offset, size):
        yield from block
        offset, size = block[-1].end, min(ahead, 4 * size)


def read_line(path: str, offset: int) -> JsonLine | None:
    return next(read_lines(path, offset, ahead=1), None)


def _read_block(path: str, offset: int, size: int) -> list[JsonLine]:
    file = open_regular(path)
    if file is None:
        return []
    lines: list[JsonLine] = []
    try:
        with file:
            if offset == 0 and file.read(2) in _WIDE_STARTS:
                raise PlateauError("saved as UTF-16 or UTF-32", file=path, fix="save it as UTF-8")
            file.seek(offset)
            end = offset
            while end - offset < size and (line := _next_line(file, end)):
                lines.append(line)
                end = line.end
    except OSError as error:
        raise from_os_error(error, path) from error
    return lines


def _next_line(file: BufferedReader, start: int) -> JsonLine | None:
    data = file.readline(LONG_LINE_BYTES)
    ended, line = data.endswith(b"\n"), JsonLine(start, start + len(data), None)
    if not ended and len(data) == LONG_LINE_BYTES:
        file.seek(start)
        data, ended = _shortened(file)
        line.end = file.tell()
    if len(data) > MAX_LINE_BYTES:
        line.fault = f"a line of more than {MAX_LINE_BYTES:,} bytes besides its long texts"
    elif row := _quickly_parsed(data):
        line.row = row
    elif b"}\r{" in data:
        line.fault, ended = "its lines end in CR alone, so save it with LF", True
    elif text := data.decode("utf-8", "replace").lstrip("\ufeff").strip():
        try:
            row = json.loads(text)
        except (ValueError, RecursionError):
            row = None
        line.row = row if isinstance(row, dict) else None
        line.fault = "" if line.row is not None else "not a JSON object"
    return line if ended or line.row is not None else None


def _quickly_parsed(data: bytes) -> dict[str, Any] | None:
    """This parser is the stricter: `json` still gets broken UTF-8 and halves of surrogate pairs."""
    try:
        row = from_json(data, cache_mode="keys")
    except ValueError:
        return None
    return row if isinstance(row, dict) else None


def _shortened(file: BufferedReader) -> tuple[bytes, bool]:
    """One line with each long string cut short, and whether the line was finished."""
    kept = bytearray()
    room: int | None = None  # left in the string that we are inside
    carried = b""
    while chunk := file.readline(_BLOCK_BYTES):
        # With these two escapes respelled, every quote is a real one.
        data = (carried + chunk).replace(b"\\\\", b"\\u005c").replace(b'\\"', b"\\u0022")
        carried = b"\\" if data.endswith(b"\\") else b""
        parts = data.removesuffix(carried).split(b'"') if len(kept) <= MAX_LINE_BYTES else []
        for index, part in enumerate(parts):
            if index:
                kept += b'"'
                room = KEPT_STRING_BYTES if room is None else None
            if room is None:
                kept += part
            elif room >= 0:
                kept += part[:room]
                room -= len(part)
                if room < 0 and (escape := kept.rfind(b"\\", -6)) >= 0:
                    del kept[escape:]
        if chunk.endswith(b"\n"):
            return bytes(kept), True
    return bytes(kept), False
