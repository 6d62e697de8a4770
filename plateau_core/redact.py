"""Secrets out of text before it is stored or printed. On the hook path.

Compiling a pattern costs more than running it, so each is compiled only when the text holds one
of its cue words. Every repeat is bounded or anchored, so long lines stay linear.
"""

from __future__ import annotations

import os
import re

MASK = "[redacted]"

_TOKENS = (
    ("sk-", r"sk-(?=[\w-]{0,80}[0-9A-Z])[\w-]{20,}"),
    ("k_live_", r"[sr]k_live_\w{12,}"),
    ("k_test_", r"[sr]k_test_\w{12,}"),
    ("whsec_", r"whsec_\w{16,}"),
    *((f"gh{kind}_", rf"gh{kind}_[A-Za-z0-9]{{20,}}") for kind in "pousr"),
    ("github_pat_", r"github_pat_\w{20,}"),
    ("glpat-", r"glpat-[\w-]{16,}"),
    ("xox", r"xox[abeprs]-[\w-]{10,}"),
    ("akia", r"AKIA[0-9A-Z]{16}\b"),
    ("asia", r"ASIA[0-9A-Z]{16}\b"),
    ("aiza", r"AIza[\w-]{30,}"),
    ("ya29.", r"ya29\.[\w-]{20,}"),
    ("npm_", r"npm_[A-Za-z0-9]{30,}"),
    ("pypi-", r"pypi-AgE[\w-]{20,}"),
    ("hf_", r"hf_[A-Za-z0-9]{30,}"),
    ("sg.", r"SG\.[\w-]{16,}\.[\w-]{16,}"),
    ("eyj", r"eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*"),
)
_NAME = (
    r"(?:password|passwd|passphrase|secret|token|credentials?|[_-]pass|[_-]pwd"
    r"|(?:api|access|secret|private|signing|encryption|auth)[_-]?key|secret_key_base)"
)
_NAME_CUES = ("passw", "passp", "_pass", "-pass", "pwd", "secret", "token", "credential")
_KEY_KINDS = ("api", "access", "private", "signing", "encryption", "auth")
_QUOTED = r"""\\?"[^"\n]{1,500}"|'[^'\n]{1,500}'"""
# After a name that may or may not mean a secret, only letters mixed with digits are taken for one.
_RANDOM = r"(?=[\w+/-]{0,60}\d)(?=[\w+/-]{0,60}[A-Za-z])[\w+/=-]{8,}"
# Group 1 is kept and group 2 is the secret.
_IN_CONTEXT = (
    (("://",), r"(://[^\s/:@]{0,200}:)([^\s/]{1,500})(?=@)"),
    (("://",), r"(https?://)([\w-]{20,200})(?=@)"),
    (
        ("key=", "pass=", "sig=", "ignature="),
        rf"""((?:_KEY|AccountKey|\bPASS|[?&](?:key|sig|[\w-]{{0,9}}ignature))=["']?)({_RANDOM})""",
    ),
    (
        ("password is", "secret is", "token is", "api key is", "_access_key ", "_authtoken "),
        rf"(?i)((?:(?:password|api key|token|secret) is|_access_key|_authToken) )({_RANDOM})",
    ),
    ((";pwd=", "; pwd="), r"""(?i)(=[^;\s]{0,200}; ?pwd=)([^;\s"'/][^;\s"']*)"""),
    ((" password ",), r"( login \S{1,99} password )(\S+)"),
    (("--password-stdin",), rf"(\becho (?:-n )?)({_QUOTED}|[^\s|]{{1,500}})(?= ?\| ?\w+ login)"),
    (("gh secret",), rf"(\bgh secret set [^\n|;]{{0,200}}? (?:-b|--body)[ =])({_QUOTED}|\S+)"),
    (("cookie:",), r"""(?i)(\bcookie: ?[\w.-]{1,100}=)([^"'\n]+)"""),
    (("redis-cli",), rf"(\bredis-cli (?:[^\n|;]{{0,200}}? )?-a )({_QUOTED}|\S+)"),
    ((" pass:",), r"(-pass(?:in|out)? pass:)(\S+)"),
    (("hooks.slack",), r"(hooks\.slack\.com/services/)([\w/]+)"),
    (("bearer ",), r"(?i)(\bbearer )((?=[\w.~+/-]{0,40}\d)[\w.~+/=-]{8,})"),
    (
        ("authorization",),
        r"""(?i)(authorization["']?: ?["']?(?:basic|token|bearer) )([\w.~+/=-]+)""",
    ),
    (("curl",), r"""(\bcurl\b[^\n|;]{0,300}? (?:-u ?|--user[ =])["']?[^\s:]{1,100}:)([^\s"']+)"""),
    (("mysql",), rf"(\bmysql\w{{0,8}} (?:[^\n|;]{{0,200}}? )?-p)({_QUOTED}|\S+)"),
    (("sshpass", "login"), rf"(\b(?:sshpass|docker login)\b[^\n|;]{{0,200}}? -p ?)({_QUOTED}|\S+)"),
)
_FLAG = rf"""(?i)((?:(?<![\w-])-|(?-i:\bENV ))[\w-]{{0,40}}{_NAME} )({_QUOTED}|[^\s"'-][^\s"']*)"""
# Source code's ways of giving a value: after a type, as an argument, in a tag, or after a blank.
_DECLARATION = (
    rf"""(?i)({_NAME}(?:(?:: [\w&' ]{{1,20}}| string|\[\d*\]) = ["']"""
    rf"""|(?:>|(?:["']?, |\(| )["'])(?={_RANDOM})))([^"'<\n]{{1,500}})"""
)
_ASSIGNMENT = (
    rf"""(?i)({_NAME}\\?["']?\]?)([ \t]{{0,8}}(?::=|=>|=(?![=~])|:(?!:))[ \t]{{0,8}})"""
    rf"""({_QUOTED}|[^\s"'&;,]{{1,500}})"""
)
_PRIVATE_KEY = r"(?s)-----BEGIN [A-Z ]{0,30}PRIVATE KEY.*?(?:-----END [A-Z ]{0,50}-----|\Z)"


def redact(text: str) -> str:
    """`text` with its secrets masked. Redact first and clip after: half a key is still a leak."""
    lowered = text.lower()
    if "private key" in lowered:
        text = re.sub(_PRIVATE_KEY, MASK, text)
    for cue, pattern in _TOKENS:
        if cue in lowered:
            text = re.sub(r"(?<![A-Za-z0-9-])" + pattern, MASK, text)
    for cues, pattern in _IN_CONTEXT:
        if any(map(lowered.__contains__, cues)):
            text = re.sub(pattern, _mask_in_context, text)
    if names := _name_cues(lowered):
        text = "\n".join(_mask_named(line, names) for line in text.split("\n"))
    return text


def _name_cues(lowered: str) -> tuple[str, ...]:
    """Code is full of `key`, so it is a cue only where the text has a secret kind of key."""
    cues = tuple(cue for cue in _NAME_CUES if cue in lowered)
    if "key" in lowered:
        keys = (f"{kind}{joint}key" for kind in _KEY_KINDS for joint in ("", "_", "-"))
        cues += tuple(key for key in keys if key in lowered)
    return cues


def _mask_named(line: str, cues: tuple[str, ...]) -> str:
    if not any(map(line.lower().__contains__, cues)):
        return line
    if "-" in line or "ENV " in line:
        line = re.sub(_FLAG, _mask_in_context, line)
    if '"' in line or "'" in line or "</" in line:
        line = re.sub(_DECLARATION, _mask_in_context, line)
    return re.sub(_ASSIGNMENT, _mask_assignment, line)


def _is_placeholder(value: str) -> bool:
    return value.strip("\\\"'").startswith(("$", "<", "{", "%", MASK))


def _mask_in_context(match: re.Match[str]) -> str:
    return match[0] if _is_placeholder(match[2]) else match[1] + MASK


def _mask_assignment(match: re.Match[str]) -> str:
    name, operator, value = match.groups()
    if _is_placeholder(value):
        return match[0]
    if value[-1] in "\"'":
        return f"{name}{operator}{value[-1]}{MASK}{value[-1]}"
    if _reads_as_code(value, tight=operator == "="):
        return match[0]
    return name + operator + MASK


def _reads_as_code(value: str, tight: bool) -> bool:
    """`token = next_token()` and `password: str` are code; `TOKEN=abc` and `token: a8f3c1` not."""
    word = value.rstrip(").]}:")
    if "(" in word or "[" in word or word.lower() in ("", "none", "null", "nil", "true", "false"):
        return True
    if tight:
        return False
    is_name = all(part.isidentifier() for part in word.split("."))
    return len(word) < 6 or (is_name and not any(letter.isdigit() for letter in word))


def mask_personal(text: str) -> str:
    """E-mail addresses and home folders masked, for text that may leave the machine."""
    home = os.path.expanduser("~").rstrip(os.sep)
    if home:
        text = re.sub(rf"(?<![\w.]){re.escape(home)}(?![\w.-])", "~", text)
    text = re.sub(r"(?<![\w.~])(?:/home|/Users|[A-Z]:\\Users|/mnt/c/Users)[/\\][\w.-]+", "~", text)
    address = r"(?<![\w.+-])(?!git@)[\w.+-]{1,64}@(?:[\w-]{1,63}\.){1,8}[A-Za-z]{2,24}\b"
    return re.sub(address, "[email]", text)
