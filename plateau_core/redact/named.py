"""Secrets known by their name: `DB_PASSWORD_PROD=…`, `--token …`, `<apiKey>…`. On the hook path.

The name says how likely a secret is, and the less likely, the more the value must look like one.
"""

from __future__ import annotations

import re
from functools import lru_cache

from plateau_core.redact.values import (
    MASK,
    QUOTED,
    QUOTES,
    is_generated,
    is_placeholder,
    replace_spans,
)


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_MAYBE, _SURELY, _PASSWORD = 1, 2, 3

_PASSWORDS = ("password", "passwd", "passphrase", "storepass", "keypass", "sshpass")
_SHORT_FORMS = ("pass", "pwd", "pw", "psk")
_SECRETS = (
    "secret",
    "token",
    "credential",
    "credentials",
    "apikey",
    "authkey",
    "secretkey",
    "accesskey",
)
_SECRET_KINDS = _words("api access secret private signing encryption auth master account")
_VAGUE = _words("keys auth authorization salt creds secrets tokens sessionid sessid")
_OPEN_KINDS = _words(
    "public publishable primary foreign sort cache partition idempotency row object routing page"
    " next continuation host gpg"
)
# These tell one secret from another, as does any word in a variable of the environment.
_VARIANTS = _words(
    "prod production dev development stage staging test qa uat local live old new backup admin"
    " root db ro rw primary secondary replica base b value plain raw"
)
# After one of these, the name is about a secret and does not hold one: `TOKEN_URL`, `passwordFile`.
_ABOUT = _words(
    "file path dir url uri endpoint name names id ids type kind field header prefix env var ref"
    " arn length len size count limit max min ttl timeout expiry expires expiration lifetime at"
    " days hours minutes seconds ms regex re pattern policy enabled required label error message"
    " version format algorithm method mode provider address user username usage budget stdin"
    " command cmd helper source location fingerprint reset prompt"
)
_NO_VALUE = _words(
    "none null nil true false undefined yes no on off str string bytes any unknown text required"
    " optional boolean number secretstr include omit same-origin"
)
_TALK_OF_SECRETS = ("pass", "pw", "secret", "token", "cred", "key", "auth")

_NAME_CHARS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
_LONGEST_JUDGED = 200
# What an East Asian keyboard or a word processor puts between a name and its value.
_TYPESET = {"\uff1a": ":", "\uff1d": "=", "\u201c": '"', "\u201d": '"', "\u00a0": " "}
_BARE = rf"""[^\s"'`]{{1,{_LONGEST_JUDGED}}}"""
# Each is matched where the name ends.
_ASSIGNED = (
    r"""(?:\\?["'])?\]?(?P<operator>%3[Dd]|:-(?=\S{1,200}\})"""
    r"|[ \t]{0,30}(?::=|\?=|=>|=(?![=~])|:(?!:))[ \t]{0,30})"
    rf"""(?:[bru](?=["']))?(?P<value>{QUOTED}|`[^`\s]{{1,500}}`|{_BARE})"""
)
_DECLARED = rf"""(?:: ?[\w&' ]{{1,20}}| string|\[\d*\]) = ({QUOTED})"""
# A `name` and a `value`, as in Kubernetes, ECS and XML, perhaps with a line's number between them.
_PAIRED = (
    r"""(?:["'],?|,(?=Parameter)|(?=\r?\n[^=\n]{0,60}value:))\s{0,40}"""
    r"""(?:\d{1,7}[\t→:-] {0,40}|[+-] {1,40})?"""
    rf"""["']?(?:Parameter)?[Vv]alue["']? ?[:=] ?({QUOTED}|{_BARE})"""
)
_BLOCK = r": [|>]-?\r?\n(?:[ \t]{0,9}\d{1,7}[\t→])? {1,40}(\S+)(?=\r?\n|$)"
_IN_TAG = r">([^<>\n]{1,2000})</"
_BESIDE = rf"""(?:["']?, ?|\(| |["']?[)\]]? (?:\|\||\?\?|or) )({QUOTED})"""
_AFTER_BLANK = rf"""(?: is:?| to)? {{1,30}}({QUOTED}|(?![=-]){_BARE})"""
# In a sentence or in Markdown: `**Password:** …`, `the key for staging is …`, a table's next cell.
_IN_PROSE = (
    r"[*`]{0,2}(?:(?: is generated)? (?:for|of|on|to|in)(?: [\w.@-]{1,40}){1,3}?"
    r"| [(\[][\w .*-]{1,30}[)\]]| \d)?"
    r"(?:(?::| is:?| was| will be| should be| to| [-=—→])(?: now| still)?[*]{0,2}\s"
    r"| {1,30}\|(?=[^|\n]{1,250}\|)| (?=`))"
    r"""\s{0,30}[*`"']{0,3}([^\s"'`|]{0,199}[^\s"'`|*.,;:)])(?![^\s"'`|*.,;:)])"""
)


def mask_named(written: str, cues: set[str]) -> str:
    text = written
    for mark, plain in _TYPESET.items():
        text = text.replace(mark, plain)
    spans: list[tuple[int, int]] = []
    for start, end in _names(text, cues):
        is_inside_secret = bool(spans) and start < spans[-1][1]
        if not is_inside_secret and (rank := _rank(text[start:end])):
            named = (text, start, end, rank)
            span = _assigned(*named) or _given(*named) or _told(*named)
            spans += [_whole(text, *span)] if span else []
    return replace_spans(written, spans) if spans else written


def _whole(text: str, start: int, end: int) -> tuple[int, int]:
    """A long value is judged by its beginning, and masked to its end."""
    is_cut = end - start == _LONGEST_JUDGED
    rest = re.compile(r"""[^\s"'`]+""").match(text, end) if is_cut else None
    return start, rest.end() if rest else end


def _names(text: str, cues: set[str]) -> list[tuple[int, int]]:
    """Where the names that hold a cue begin and end."""
    lowered = text.encode("ascii", "replace").lower().decode()  # `lower` alone can move offsets
    found = set()
    for cue in cues:
        at = lowered.find(cue)
        while at >= 0:
            before, after = text[max(at - 60, 0) : at], text[at : at + 60]
            start = at - len(before) + len(before.rstrip(_NAME_CHARS))
            end = at + len(after) - len(after.lstrip(_NAME_CHARS))
            if text[end : end + 1] not in ".;":
                found.add((start, end))
            at = lowered.find(cue, end)
    return sorted(found)


@lru_cache(maxsize=4096)
def _rank(name: str) -> int:
    words = [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]
    is_joined = name != "--pwd" and ("_" in name or "-" in name)  # `DB_PASS` and `--pass`
    for place in reversed(range(len(words))):
        word, before = words[place], words[place - 1] if place else ""
        if word in _ABOUT:
            return 0
        if word.endswith(_PASSWORDS) or (word in _SHORT_FORMS and is_joined):
            rank = _PASSWORD
        elif before in _OPEN_KINDS:
            return 0
        elif word.endswith(_SECRETS) or (word == "key" and before in _SECRET_KINDS):
            rank = _SURELY
        elif word in _VAGUE or name.endswith("_session") or word.endswith(("key", *_SHORT_FORMS)):
            rank = _MAYBE
        else:
            continue
        return rank if name.isupper() or _VARIANTS.issuperset(words[place + 1 :]) else _MAYBE
    return 0


def _given(text: str, start: int, end: int, rank: int) -> tuple[int, int] | None:
    """A value that is not plainly assigned. Some forms leave no doubt that it is the name's."""
    name, ahead = text[start:end], text[end : end + 100]
    is_flag = name[0] == "-" or text.endswith("ENV ", 0, start)
    forms = (
        (_DECLARED, " = " in ahead[:26] and ahead[:1] in ": [", True),
        (_PAIRED, "alue" in ahead, True),
        (_BLOCK, ahead.startswith((": |", ": >")), True),
        (_IN_TAG, ahead[:1] == ">" and text[start - 1 : start] == "<", True),
        (_BESIDE, '"' in ahead[:8] or "'" in ahead[:8], name.isupper() and rank == _PASSWORD),
        (_AFTER_BLANK, ahead[:1] == " " and (is_flag or rank > _MAYBE), is_flag),
    )
    for pattern, may_match, is_certain in forms:
        if may_match and (match := re.compile(pattern).match(text, end)):
            value = match[1].strip(QUOTES)
            if is_placeholder(value) or value.lower() in _NO_VALUE:
                return None
            if rank > _MAYBE and is_certain and not (value.isupper() and "_" in value):
                return match.span(1)
            if _looks_secret(value.rstrip(".,;:)"), name, rank):
                return match.span(1)
    return None


def _told(text: str, start: int, end: int, rank: int) -> tuple[int, int] | None:
    """A value as a person tells it. Prose proves little, so the value must look the part."""
    name = text[start:end]
    if name.lower() == "key":  # "API key" is one name in two words
        before = text[max(start - 12, 0) : start].encode("ascii", "replace").decode()
        kind = before.replace("?", " ").lower().split()[-1:]
        rank = _SURELY if _SECRET_KINDS.intersection(kind) else rank
    elif name.lower() in _SHORT_FORMS and name != "PASS":
        rank = _SURELY if text[end : end + 1] == ":" or text.startswith(" is ", end) else rank
    if (rank == _MAYBE and not name.lower().endswith("key")) or text[end : end + 1] not in "*`: ":
        return None
    match = re.compile(_IN_PROSE).match(text, end)
    if match is None or is_placeholder(match[1]) or not _looks_secret(match[1], name, rank):
        return None
    is_place = re.search(r"\.[a-z]{1,4}(?::[\d-]+)?$|^/", match[1])
    return None if is_place or (match[1].isupper() and "_" in match[1]) else match.span(1)


def _looks_secret(value: str, name: str, rank: int) -> bool:
    """Whether the value alone is convincing: one word, of letters mixed with digits."""
    value = value.removeprefix("base64:")
    is_place = value.startswith(("./", "~/")) or "://" in value
    if is_place or len(value) < (24 if value.isalpha() else 8):
        return False
    if rank > _MAYBE or name.isupper():
        shape = r"(?=.*\d)(?=.*[A-Za-z])[\w+/=!@#$%^&*-]+"
        if re.fullmatch(shape, value) and (rank > _MAYBE or not ("_" in value or "-" in value)):
            return True
    if len(value) < (14 if rank == _MAYBE else 8) or not re.fullmatch(r"[\w+/=.~:|%-]+", value):
        return False
    is_attribute = "." in value and all(map(str.isidentifier, value.split(".")))
    if rank == _MAYBE and is_attribute and len(value) < 40:
        return False
    if name.lower() in ("key", "keys") and value.islower() and not value.isalnum():
        return False  # a map's key, such as a UUID
    return (len(value) >= 24 or any(map(str.isdigit, value))) and is_generated(value)


def _assigned(text: str, start: int, end: int, rank: int) -> tuple[int, int] | None:
    if text[end : end + 40].lstrip("\\\"'] \t")[:1] not in ":=?%":
        return None
    match = re.compile(_ASSIGNED).match(text, end)
    if match is None or not (value := _secret_part(text, start, match, rank)):
        return None
    return match.start("value"), match.start("value") + len(value)


def _secret_part(text: str, start: int, match: re.Match[str], rank: int) -> str:
    """As much of an assigned value as is secret."""
    name, operator, value = text[start : match.start()], match["operator"], match["value"]
    is_quoted = value[-1] in "\"'`"
    is_setting = operator == "=" and (name.isupper() or name[0] == "-")
    if not is_quoted:
        value = _trimmed(value, text[start - 1 : start], operator, is_setting)
    word = value.strip(QUOTES)
    if operator.rstrip() == ":" and (name == "PASS" or text.endswith("${", 0, start)):
        return ""  # a test's verdict, or the shell's `${TOKEN:0:8}`
    if is_placeholder(word) or word.lower() in _NO_VALUE or MASK in word[:12]:
        return ""
    if _looks_secret(word.rstrip(",."), name, rank):
        return value
    if rank == _MAYBE:
        is_key = is_setting and name.endswith("_KEY") and not word.isupper()
        return value if is_key and _looks_secret(word.rstrip(",.)"), name, _SURELY) else ""
    if is_quoted:
        return "" if _only_names_it(word, name, text[max(start - 12, 0) : start]) else value
    if is_setting or operator in (":-", "%3D", "%3d"):
        return value
    if operator == "=" and _is_outside_code(text, start, value):
        return value
    end = match.start("value") + len(value)
    return "" if _reads_as_code(value, name, operator, rank, text[end : end + 2]) else value


def _is_outside_code(text: str, start: int, value: str) -> bool:
    """`password=top.secret,` could be an argument, but only in a call or on an indented line."""
    if not re.fullmatch(r"\w[\w.]{5,}", value) or value.startswith(("self.", "this.")):
        return False
    before = text[max(start - 200, 0) : start].rpartition("\n")[2]
    return not any(mark in before for mark in ("(", "  ", "\t", "`", "."))


def _trimmed(value: str, before: str, operator: str, is_setting: bool) -> str:
    """Less what follows it in a query, a connection string, a list or a line of JSON."""
    value = value.partition("\\n")[0]
    if before in ("?", "&") or operator[0] == "%":
        value = value.partition("&")[0].partition("%26")[0]
    elif operator == ":-":
        value = value.partition("}")[0]
    elif following := re.search(r"[&;,][A-Za-z_][\w.]{1,40}[=:]|&&", value):
        value = value[: following.start()]
    return value.rstrip(";\\" if is_setting else ";,\\")


def _only_names_it(quoted: str, name: str, before: str) -> bool:
    """As in `PASSWORD = "password"`, `password: "Enter your password"` and a parser's complaint."""
    if before.lower().endswith(("unexpected ", "expected ", "invalid ", "unknown ", "illegal ")):
        return name.lower() == "token"
    if quoted[0] == " " or quoted.lower() == name.lower():
        return True
    return " " in quoted and not name.isupper() and name.lower() in quoted.lower().split()


def _reads_as_code(value: str, name: str, operator: str, rank: int, after: str) -> bool:
    """`token = next_token()` and `password: str` are code; `password: swordfish` is not."""
    ends_line = after.strip(" ")[:1] in "\r\n#"
    if call := re.match(r"([\w.&*!?:@-]*)[(\[{<]", value):
        is_dotted = "." in call[1] or "_" in call[1]
        return is_dotted or not ends_line or value[-1] in "()[]{}<>"
    word = value.rstrip(").]}:")
    if word.lower() in _NO_VALUE or len(word) < (3 if operator == "=" else 6) or not word.isascii():
        return True
    parts = re.split(r"\??\.|::|->", word.lstrip("&*!@:").rstrip("!"))
    if not all(map(str.isidentifier, parts)):
        return False
    if word.isalnum() and not word.isalpha():
        return False
    if operator == "=":  # a keyword argument, if it names a variable and a call ends or goes on
        is_variable = len(parts) > 1 or any(cue in word.lower() for cue in _TALK_OF_SECRETS)
        return is_variable and (word != value or after[:1] == ",")
    if len(parts) > 1 or word != value:
        return True
    if name.isupper():
        return word.isupper() or not ends_line
    if operator.strip() == ":" and ends_line and rank == _PASSWORD:  # YAML, unless it names a type
        return word.lower() in name.lower() or word.lower().endswith((*_PASSWORDS, "str", "string"))
    is_word = word.isalpha() and word.islower() and word not in (name.lower(), *_PASSWORDS)
    return not (is_word and ends_line and rank == _PASSWORD)
