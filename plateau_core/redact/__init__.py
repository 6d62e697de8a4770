"""Secrets out of text before it is stored or printed. On the hook path.

Compiling a pattern costs far more than running it, so each kind of secret has cue words, and its
module is loaded and its pattern compiled only for text that holds one. Every repeat that can fail
is bounded, so the time is linear in the length of the text.
"""

from __future__ import annotations

import os
import re
from functools import lru_cache

from plateau_core.redact.cues import Cues
from plateau_core.redact.places import PLACE_CUES, mask_places
from plateau_core.redact.runs import Runs
from plateau_core.redact.values import MASK
from plateau_core.text import without_colour

__all__ = ["MASK", "mask_personal", "redact"]

_BLOCK_CUES = ("private key", "private-lines", "kind: secret")
_NAME_CUES = ("pass", "pw", "secret", "token", "cred", "key", "auth", "salt", "psk", "sess")
_CUES = Cues([*_BLOCK_CUES, *PLACE_CUES, *_NAME_CUES])
_LONG_WORDS = Runs(b"_-.~:$/+=|", 16)  # the little of a text that could be a token
_SHORT_CHARS = 1000


def redact(text: str) -> str:
    """`text` with its secrets masked. Redact first and clip after: half a key is still a leak."""
    return _redact_short(text) if len(text) <= _SHORT_CHARS else _redact(text)


def _redact(text: str) -> str:
    # A colour code may stand between a name and its value, or inside a token that grep found.
    masked = bare = without_colour(text)
    narrow = bare.encode("ascii", "replace")  # every cue is ASCII, which is far quicker to search
    lowered = narrow.lower().decode()
    if cues := _CUES.found_in(lowered):
        masked = _mask_cued(masked, lowered, cues)
    # Last, because a token's shape may cover only part of a value that was named as a secret.
    narrow = narrow if masked == bare else masked.encode("ascii", "replace")
    if long_words := {narrow[start:end] for start, end in _LONG_WORDS.spans(narrow)}:
        from plateau_core.redact.tokens import mask_tokens

        masked = mask_tokens(masked, long_words)
    return text if masked == bare else masked


# Over half of the short texts of a session are paths, commands and reasons that it has just shown.
_redact_short = lru_cache(maxsize=512)(_redact)


def _mask_cued(text: str, lowered: str, cues: set[str]) -> str:
    if not cues.isdisjoint(_BLOCK_CUES):
        from plateau_core.redact.blocks import mask_blocks

        text = mask_blocks(text)
    text = mask_places(text, lowered, cues)
    if names := cues.intersection(_NAME_CUES):
        from plateau_core.redact.named import mask_named

        text = mask_named(text, names)
    return text


def mask_personal(text: str) -> str:
    """E-mail addresses and home folders masked, for text that may leave the machine."""
    home = os.path.expanduser("~").rstrip(os.sep)
    if home:
        text = re.sub(rf"(?<![\w.]){re.escape(home)}(?![\w.-])", "~", text)
    text = re.sub(r"(?<![\w.~])(?:/home|/Users|[A-Z]:\\Users|/mnt/c/Users)[/\\][\w.-]+", "~", text)
    address = r"(?<![\w.+-])(?!git@)[\w.+-]{1,64}@(?:[\w-]{1,63}\.){1,8}[A-Za-z]{2,24}\b"
    return re.sub(address, "[email]", text)
