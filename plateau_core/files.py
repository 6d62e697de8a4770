"""Reading files that anyone may have written, and writing ones that survive a kill.

On the hook path: plain strings and `os`, with other imports made where they are needed.
"""

from __future__ import annotations

import fcntl
import io
import os
import stat
import sys
import time

from plateau_core.errors import PlateauError, StrPath, from_os_error

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

MAX_FILE_BYTES = 16 * 1024 * 1024
_CHUNK = 1024 * 1024
_SMALL_BYTES = 256 * 1024
_WIDE = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32"]
# Another code page, or damaged UTF-8: as Windows-1252 it would be nonsense with no warning.
_FOREIGN = rb"[\x80-\xff]{3}|[\xc2-\xdf][\x80-\xbf]"


def open_regular(path: StrPath) -> io.BufferedReader | None:
    """A regular file opened for reading, or None if it is missing. A FIFO never blocks us."""
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise from_os_error(error, path) from error
    except ValueError as error:
        raise PlateauError("not a usable file name", file=ascii(os.fspath(path))) from error
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise PlateauError("not a regular file", file=path)
    return open(descriptor, "rb")


def refuse_irregular(path: StrPath) -> None:
    """For a file that a library will open, since it would wait for ever on a FIFO."""
    try:
        if not stat.S_ISREG(os.stat(path).st_mode):
            raise PlateauError("not a regular file", file=path, fix="remove it")
    except (FileNotFoundError, NotADirectoryError):
        return
    except OSError as error:
        raise from_os_error(error, path) from error


def read_bytes(path: StrPath, limit: int = MAX_FILE_BYTES) -> bytes | None:
    file = open_regular(path)
    if file is None:
        return None
    with file:
        if os.fstat(file.fileno()).st_size > limit:
            raise PlateauError(f"larger than the limit of {limit:,} bytes", file=path)
        return file.read()


def decode(data: bytes, path: StrPath = "") -> str:
    """Text with `\\n` line ends, from any encoding that editors and Windows shells save."""
    try:
        text = data.decode()
    except UnicodeDecodeError as error:
        text = _decode_other(data, path, error.start)
    else:
        text = _decode_other(data, path, 0) if "\0" in text else text
    text = text.lstrip("\ufeff")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _decode_other(data: bytes, path: StrPath, fault_at: int) -> str:
    """Plain UTF-8 never comes here, so a tool call does not pay for the import."""
    import re

    from charset_normalizer import from_bytes

    # Its scores take a short `café` for Chinese and refuse `£5`, so the most Latin reading wins.
    allowed = _WIDE if b"\0" in data else ["utf_16"] + ["cp1252"] * (not re.search(_FOREIGN, data))
    found = from_bytes(data, cp_isolation=allowed, threshold=100, preemptive_behaviour=False)
    for match in sorted(found, key=lambda m: (not m.bom, "\0" in str(m), -_latin_share(str(m)))):
        if match.bom or "16" not in match.encoding or _latin_share(str(match)) > 0.25:
            return str(match)
    line = data.count(b"\n", 0, fault_at) + 1
    raise PlateauError("not UTF-8 or UTF-16 text", file=path, line=line, fix="save it as UTF-8")


def _latin_share(text: str) -> float:
    return sum("\0" < letter <= "ÿ" for letter in text[:128]) / (len(text[:128]) or 1)


def read_text(path: StrPath, limit: int = MAX_FILE_BYTES) -> str | None:
    data = read_bytes(path, limit)
    return None if data is None else decode(data, path)


def text_or_empty(path: StrPath, limit: int = MAX_FILE_BYTES) -> str:
    """For a file that is only looked into for a hint, where a fault is not worth reporting."""
    try:
        return read_text(path, limit) or ""
    except PlateauError:
        return ""


def parse_json(text: str, path: StrPath = "", first_line: int = 1) -> Any:
    import json

    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        cause = error.msg.removesuffix(" at").removesuffix(" starting")
        raise PlateauError(f"not valid JSON ({cause})", file=path, line=line) from error
    except (RecursionError, ValueError) as error:
        raise PlateauError("JSON that is nested or sized past our limits", file=path) from error


def read_json(path: StrPath, limit: int = MAX_FILE_BYTES) -> Any:
    """The file's value, or None if it is missing or blank."""
    text = read_text(path, limit)
    return parse_json(text, path) if text and text.strip() else None


def object_or_empty(path: StrPath, limit: int = MAX_FILE_BYTES) -> dict[str, Any]:
    """As `text_or_empty`, for a file that should hold a JSON object."""
    try:
        value = read_json(path, limit)
    except PlateauError:
        return {}
    return value if isinstance(value, dict) else {}


def names_in(folder: StrPath) -> list[str]:
    """Sorted. A folder that cannot be listed holds nothing."""
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []


def file_stamp(path: StrPath) -> tuple[int, ...]:
    """Inode, modification time and size, to notice a write by. Empty if the file is missing."""
    try:
        status = os.stat(path)
    except OSError:
        return ()
    return status.st_ino, status.st_mtime_ns, status.st_size


def modified_at(path: StrPath) -> float | None:
    try:
        return os.stat(path).st_mtime
    except OSError:
        return None


def changed_after(path: StrPath, moment: float) -> bool:
    """Whether it may have. Ask after reading the file, and what was read is as it was then."""
    try:
        changes = (os.stat(path).st_ctime, os.lstat(path).st_ctime)
    except (OSError, ValueError):
        return True
    # Some file systems round down to two seconds.
    return any(at + 2 * at.is_integer() > moment for at in changes)


def _sha256(size: int) -> Any:
    """A hasher for `size` bytes. Loading OpenSSL costs a hook more than hashing a small file."""
    if size < _SMALL_BYTES and "hashlib" not in sys.modules:
        try:
            return __import__("_sha2" if sys.version_info >= (3, 12) else "_sha256").sha256()
        except ImportError:
            pass
    import hashlib

    return hashlib.sha256()


def hash_bytes(data: bytes) -> str:
    digest = _sha256(len(data))
    digest.update(data)
    return f"sha256:{digest.hexdigest()}"


def hex_digest(*parts: str) -> str:
    """The bare SHA-256 of some text, for making names and keys."""
    return hash_bytes("\0".join(parts).encode("utf-8", "replace")).removeprefix("sha256:")


def hash_file(
    path: StrPath, limit: float = float("inf"), on_read: Callable[[int], None] | None = None
) -> str | None:
    """`sha256:<hex>`, or None for anything but a readable regular file within the limit."""
    try:
        file = open_regular(path)
        if file is None:
            return None
        with file:
            if (size := os.fstat(file.fileno()).st_size) > limit:
                return None
            digest = _sha256(size)
            while chunk := file.read(_CHUNK):
                digest.update(chunk)
                if on_read:
                    on_read(len(chunk))
    except (PlateauError, OSError):
        return None
    return f"sha256:{digest.hexdigest()}"


def write_atomic(path: StrPath, data: str | bytes, mode: int = 0o666) -> None:
    """Readers see the old bytes or the new, never a mixture. An existing file keeps its mode."""
    folder, name = os.path.split(os.fspath(path))
    temporary = os.path.join(folder, f".{name[:100]}.{os.urandom(6).hex()}.tmp")
    try:
        os.makedirs(folder or ".", exist_ok=True)
        with open(os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
            _hold(file)
            if os.path.isfile(path):
                os.fchmod(file.fileno(), stat.S_IMODE(os.stat(path).st_mode))
            file.write(data.encode("utf-8", "replace") if isinstance(data, str) else data)
            file.flush()
            os.fsync(file.fileno())
            os.replace(temporary, path)
    except OSError as error:
        raise from_os_error(error, path) from error
    finally:
        remove(temporary)


def _hold(file: io.BufferedWriter) -> None:
    """So that it is not taken for a killed writer's. Some mounts have no locks."""
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        return


def write_json(path: StrPath, value: object, mode: int = 0o666) -> None:
    import json

    write_atomic(path, json.dumps(value, indent=2, sort_keys=True) + "\n", mode)


def append_line(path: StrPath, line: str) -> None:
    """One whole line in one write, after closing any line that a killed writer left open."""
    flags = os.O_RDWR | os.O_APPEND | os.O_CREAT | os.O_NOFOLLOW | os.O_NONBLOCK
    try:
        os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
        with open(os.open(path, flags, 0o666), "ab") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            size = os.fstat(file.fileno()).st_size
            torn = size > 0 and os.pread(file.fileno(), 1, size - 1) != b"\n"
            file.write(b"\n" * torn + line.encode("utf-8", "replace") + b"\n")
    except OSError as error:
        raise from_os_error(error, path) from error


def remove(path: StrPath) -> bool:
    """Delete a file if we can, and say whether we did."""
    try:
        os.unlink(path)
    except OSError:
        return False
    return True


class LockBusy(PlateauError):
    """Another process held the lock for longer than we would wait."""


class FileLock:
    """An exclusive lock for a `with` block. The kernel frees it if its holder is killed."""

    def __init__(self, path: StrPath, timeout: float = 5.0) -> None:
        self._path = path
        self._timeout = timeout

    def __enter__(self) -> FileLock:
        try:
            self._descriptor = os.open(self._path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600)
        except OSError as error:
            raise from_os_error(error, self._path) from error
        deadline = time.monotonic() + self._timeout
        while True:
            try:
                fcntl.flock(self._descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                return self
            except BlockingIOError:
                if time.monotonic() >= deadline:
                    os.close(self._descriptor)
                    raise LockBusy(
                        "locked by another process", file=self._path, fix="try again"
                    ) from None
                time.sleep(0.005)

    def __exit__(self, *_: object) -> None:
        os.close(self._descriptor)
