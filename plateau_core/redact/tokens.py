"""Secrets that show what they are wherever they stand, most by a prefix. On the hook path."""

from __future__ import annotations

import re

from plateau_core.redact.cues import Cues
from plateau_core.redact.runs import Runs
from plateau_core.redact.values import is_generated, replace_spans

# What follows these is letters, digits, `_` and `-`.
_PLAIN = {
    "models": "sk- sk_ gsk_ xai- pplx- r8_ hf_ api_org_ nvapi- fw_ tvly- lsv2_ pcsk_ csk- jina_",
    "forges": "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ GR1348941 ATBB sgp_ gta_",
    "registries": "npm_ pypi- rubygems_ dckr_pat_ dckr_oat_ CLOJARS_ oy2 AKCp cmVmd",
    "clouds": "AIza GOCSPX- dop_v1_ doo_v1_ dor_v1_ LTAI HRKU- nfp_ rnd_ sbp_ sb_secret_ dapi",
    "hosting": "tk-us- sm_pat_ sm_aat_ sm_sat_ 4b1d tskey- pul- ico- AGE-SECRET-KEY-",
    "payments": "sk_live_ sk_test_ sk_prod_ rk_live_ rk_test_ rk_prod_ whsec_ rzp_live_",
    "tills": "sq0atp- sq0csp- EAAA FLWSECK- FLWSECK_TEST-",
    "shops": "shpat_ shpca_ shppa_ shpss_ shippo_live_ shippo_test_ EZAK EZTK duffel_",
    "Slack": "xoxa- xoxb- xoxc- xoxe- xoxo- xoxp- xoxr- xoxs- xapp-",
    "mail and social": "xkeysib- xsmtpsib- re_ EAAC EAAM s-s4t2ud- s-s4t2af-",
    "others": "bkar_ cnvca dvc_server_ EXO lip_ samsara_api_ tss_ ucat_ wandb_v1_ os_v2_app_",
    "billing": "aact_prod_ pdl_live_apikey_ polar_at_ polar_oat_ polar_pat_ persona_production_",
    "platforms": "vcp_ vtwn_ unkey_ zpka_ tgp_v1_ rpa_ rootly_ AIK_CI_ BSA pina_ prf_ gcntfy-",
    "monitoring": "glsa_ NRAK- NRII- NRJS- sntryu_ squ_ sqp_ sqa_ phx_",
    "tools": "lin_api_ ntn_ secret_ PMAK- figd_ pnu_ CCIPAT_ bkua_ p8e- fio-u- rdme_",
}
# These may hold dots and base64 as well.
_DOTTED = {
    "GitLab": "glpat- gldt- glrt- glptt- glcbt- glft- gloas- glagent- glimt- glsoat- glffct-",
    "clouds": "ya29. 1//0 ABSK bedrock-api-key- fo1_ fm1a_ fm1r_ fm2_ sha256~ v1.0- pscale_",
    "vaults": "hvs. hvb. hvr. dp.pt. dp.st. dp.sa. dp.ct. ops_eyJ",
    "services": "SG. ATATT ATCTT glc_ sntrys_ dt0c01. sk.eyJ sl. xoxe.xox xoxd- pat-na1- pat-eu1-",
    "others": "apk_ essu_ api_live. api_live_us. api_live_ca. AQ.Ab AstraCS: mlsn. SWMKEY-1-",
    "base64": "LS0tLS1CRUdJTi eyJrIjoi ZXlK",  # of a PEM block, of Grafana's key, of a JWT
}
_BODIES = {
    prefix: body
    for table, body in ((_PLAIN, r"[\w-]{10,}"), (_DOTTED, r"[\w+/=.%-]{15,}[\w=-]"))
    for prefixes in table.values()
    for prefix in prefixes.split()
}
_PREFIXES = Cues(_BODIES)
# Shapes that a prefix does not describe, each after its cue.
_SHAPES = (
    (("AKIA", "ASIA", "ABIA", "ACCA"), r"(?:AKIA|ASIA|ABIA|ACCA)[0-9A-Z]{16}\b"),
    (("eyJ",), r"eyJ[\w-]{8,500}\.(?:[\w+/=-]{8}|\.)[\w.+/=-]*"),  # JWT, JWE
    ((":AA",), r"(?:bot)?\d{6,16}:AA[\w-]{32,}"),  # Telegram
    (("Q~",), r"[\w~.-]{3}\dQ~[\w~.-]{30,}"),  # Microsoft Entra
    ((".atlasv1.",), r"\w{14}\.atlasv1\.[\w=-]{40,}"),  # Terraform
    (("-us",), r"[0-9a-f]{32}-us\d\d?\b"),  # Mailchimp
    (("key-",), r"key-[0-9a-f]{32}\b"),  # Mailgun
    (("SK",), r"SK[0-9a-fA-F]{32}\b"),  # Twilio
    (("A3-",), r"A3-[A-Z0-9]{6}-[A-Z0-9-]{29,30}"),  # 1Password
    (("pat",), r"pat[A-Za-z0-9]{14}\.[0-9a-f]{64}"),  # Airtable
    (("pat.", "sat."), r"[ps]at\.[\w-]{22}\.\w{24}\.\w{20}"),  # Harness
    ((".acc",), r"[a-z]{2,9}_\w{5,30}\.\w{4,6}\.acc[_-][\w-]{10,32}\.[\w+/=-]{30,}"),  # Authress
    (("_mmk",), r"\w{6}_\w{29}_mmk"),  # MaxMind
    (
        (" s.", "=s."),
        r"(?<!\.)s\.(?=\w{0,23}\d)(?!\w{0,17}[a-z]{7})[A-Za-z0-9]{24}(?![\w(.])",
    ),  # Vault
    (("00D",), r"00D\w{12,15}![\w.]{60,}"),  # Salesforce
    (("API-",), r"API-[A-Z0-9]{26,}\b"),  # Octopus
    (tuple(f"{digit}|" for digit in range(10)), r"\d{15,16}\|[\w-]{27,}"),  # Facebook
    (("$2a$", "$2b$", "$2y$"), r"\$2[aby]\$\d\d\$[\w./]{53}"),  # bcrypt
)
_SHAPE_CUES = Cues(cue for cues, _ in _SHAPES for cue in cues)
# A token may follow a letter or digit that ends an escape: `\n`, `%3D`, or a colour spelt out.
_ESCAPE = r"(?:\\[nrt]|(?:%|\\x|\\u00)[0-9A-Fa-f]{2}|\[[0-9;]{0,12}[mK])$"
# Vendors keep minting a short name and a long random tail. Ids have shorter tails; digests are hex.
_UNLISTED = r"(?<![\w+/-])(?!sha\d)[A-Za-z][^\W_]{1,11}(?:[_-][a-z0-9]{1,8}){0,3}[_-]([\w-]{32,})"
_UNLISTED_ROOM = Runs(b"_-", 35)
_SOLID = bytes(97 if chr(code).isalnum() else 32 for code in range(128)).ljust(256)


def mask_tokens(text: str, long_words: set[bytes]) -> str:
    """Cues are sought in `long_words`, which is far shorter than the text that they came from."""
    spans = [
        span
        for prefix in _PREFIXES.found_in(b" ".join(long_words).decode())
        for span in _prefixed(text, prefix, _BODIES[prefix])
    ]
    if others := [word for word in long_words if not _is_name(word)]:
        spans += _shaped(text, others)
    return replace_spans(text, spans) if spans else text


def _is_name(word: bytes) -> bool:
    return len(word) < 40 and word.translate(None, b"_-.:/").isalpha() and not word.isupper()


def _has_solid_run(word: str, length: int) -> bool:
    return b"a" * length in word.encode().translate(_SOLID)


def _prefixed(text: str, prefix: str, body: str) -> list[tuple[int, int]]:
    spans = []
    start = text.find(prefix)
    while start >= 0:
        end = start + len(prefix)
        if _starts_word(text, start) and (tail := re.compile(body, re.ASCII).match(text, end)):
            if _is_token_body(prefix, text[end : end + 200][: len(tail[0])]):
                spans.append((start, tail.end()))
                end = tail.end()
            else:
                end = max(end, tail.end() - 200)  # or one endless word would be read many times
        start = text.find(prefix, end)
    return spans


def _is_token_body(prefix: str, body: str) -> bool:
    """A short prefix begins ordinary names too, so it needs more evidence."""
    if prefix.startswith(("xox", "sk_l", "sk_t", "rk_l", "rk_t")):
        return _has_solid_run(body, 10) and not (body.isalpha() and body.islower())
    if prefix[-1] in "_-." and prefix not in ("re_", "secret_") and _has_solid_run(body, 20):
        return len(prefix) > 3 or prefix == "sk-" or is_generated(body)
    is_long = len(body) >= (12 if len(prefix) > 6 else 20)
    return is_long and _has_solid_run(body, 7) and is_generated(body)


def _shaped(text: str, words: list[bytes]) -> list[tuple[int, int]]:
    found = _SHAPE_CUES.found_in(b" ".join([b"", *words]).decode())
    spans = [
        match.span()
        for cues, shape in (_SHAPES if found else ())
        if not found.isdisjoint(cues)
        for match in re.finditer(shape, text, re.ASCII)
        if _starts_word(text, match.start())
    ]
    if _has_solid_run(b" ".join([word for word in words if len(word) > 34]).decode(), 16):
        spans += [
            match.span()
            for start, end in _UNLISTED_ROOM.spans(text.encode("ascii", "replace"))
            for match in re.compile(_UNLISTED, re.ASCII).finditer(text, start, end)
            if _is_random_tail(match[1])
        ]
    return spans


def _is_random_tail(tail: str) -> bool:
    longest = max(tail.replace("-", "_").split("_"), key=len)
    is_hex = not longest.lower().strip("0123456789abcdef")
    is_one_case = longest.islower() or longest.isupper()
    if is_hex or len(longest) < (32 if is_one_case else 16) or longest.isalpha():
        return False
    return is_generated(longest) and is_generated(tail)


def _starts_word(text: str, start: int) -> bool:
    if text[start - 1 : start] in ("+", "/"):
        return (
            sum(map(str.isupper, text[max(start - 24, 0) : start].rpartition(" ")[2])) < 8
        )  # base64
    if not text[start - 1 : start].isalnum() or not text[start - 1].isascii():
        return True
    before = text[max(start - 14, 0) : start]
    return any(map(before.__contains__, "\\%[")) and re.search(_ESCAPE, before) is not None
