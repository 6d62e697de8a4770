"""The `*** Begin Patch` format, in which GPT models edit files under any host. On the hook path."""

from __future__ import annotations

_HEADERS = ("*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:")


class PatchContents:
    def __init__(self, files: list[str], written: str, replaced: str) -> None:
        self.files = files  # as it names them, both ends of a move included
        self.written = written
        self.replaced = replaced


def read_patch(patch: str) -> PatchContents:
    lines = patch.replace("\r\n", "\n").split("\n")
    headers = (line for line in lines if line.lstrip().startswith(_HEADERS))
    files = dict.fromkeys(line.partition(":")[2].strip() for line in headers)
    written, replaced = (
        "\n".join(line[1:] for line in lines if line.startswith(sign)) for sign in "+-"
    )
    return PatchContents(list(filter(None, files)), written, replaced)
