"""Secrets known by where they stand: in a URL, a header, or a client's flag. On the hook path."""

from __future__ import annotations

import re

from plateau_core.redact.values import QUOTED, is_placeholder, masked

_ARGUMENT = rf"""({QUOTED}|[^\s"'`-][^\s"`]*)"""
_MIXED = r"(?=[\w+/-]{0,60}\d)(?=[\w+/-]{0,60}[A-Za-z])"
# The rest of one command, which a backslash may carry over a line's end.
_LATER = r"(?:[^\n|;&]|(?<=\\)\n){0,300}?"


def _flag(programs: str, mark: str, flag: str) -> tuple[tuple[str, ...], str, str]:
    names = programs.split(",")
    program = rf"\b(?:{'|'.join(names)})[\w-]{{0,20}}(?= )"
    return tuple(names), mark, rf"({program}{_LATER}\s{flag}){_ARGUMENT}"


# The mark and one of the cues must be in the text. Group 1 is kept, and group 2 is the secret.
_PLACES = (
    (
        ("://",),
        "@",
        r"""(://[^\s/:"'\[]{0,200}:)(?!\d{1,5}[/?#'),]|\$\{\w+\}/)"""
        r"""((?:(?!://)[^\s"]){1,300})(?=@[\w\[${<])""",
    ),
    (("://",), "@", r"(https?://)([\w-]{20,200})(?=@|:x-oauth-basic@|:@)"),
    (("@tcp(", "@unix("), "@", r"""(\w:)([^\s"]{1,200})(?=@(?:tcp|unix)\()"""),
    (("sqlplus", "oracle:thin:"), "/", r"((?:sqlplus (?:-\w+ )?|thin:)\w{1,99}/)([^\s@]+)"),
    (
        ("?key=", "&key=", "sig=", "signature=", "?code=", "&code="),
        "=",
        rf"([?&](?:key|sig|code|[\w-]{{0,9}}ignature)=){_MIXED}([\w+/=%.-]{{8,}})",
    ),
    (("hooks.slack",), "/", r"(hooks\.slack\.com/(?:services|workflows|triggers)/)([\w/+]{20,})"),
    (("/api/webhooks/",), "/", r"(/api/webhooks/\d{9,30}/)([\w-]{20,})"),
    (("webhook.office",), "/", r"(webhook\.office\.com/webhookb2/)([\w@/-]+)"),
    (("cookie:",), "=", r"""(?i)(\bcookie: ?[\w.-]{1,100}=)([^"'\n]+)"""),
    (("bearer ",), " ", r"(?i)(\bbearer )((?=[\w.~+/-]{0,40}\d)[\w.~+/=|:%-]{8,})"),
    (
        ("authorization",),
        " ",
        r"""(?i)(authorization[\\"'\]]{0,3} ?[:=,] ?[\\"'`]{0,2}"""
        r"""(?:basic|token|bearer|bot|apikey|api-key|key|ssws) )([\w.~+/=|:%-]+)""",
    ),
    ((";pwd=", "; pwd="), "=", r"""(?i)(=[^;\s]{0,200}; ?pwd=)([^;\s"'/][^;\s"']*)"""),
    (
        ("login ",),
        "password ",
        r"(\blogin \S{1,99}\s{1,9}password )(\S{1,200})(?=[\"']? >|$|\s+machine |\n)",
    ),
    ((":5432:", ":*:"), ":", r"([\w*]:(?:5432|\*):[\w*-]{1,63}:[\w*.-]{1,63}:)([^\s\"']+)"),
    (
        ("identified ", "password '"),
        "'",
        r"(?i)(\b(?:identified (?:with \w{1,40} )?by"
        r"|(?:with|login|encrypted|user \S{1,63}) password) )('[^'\n]{1,200}')",
    ),
    (("requirepass ", "masterauth "), " ", rf"(\b(?:requirepass|masterauth) ){_ARGUMENT}"),
    (
        ("--password-stdin", "--with-token", "sudo -s"),
        "|",
        rf"(\b(?:echo|printf) (?:-n )?)({QUOTED}|[^\s|]{{1,500}})"
        r"(?= ?\| ?(?:sudo -S|[\w ]{1,30} login))",
    ),
    (
        ("chpasswd",),
        "|",
        r"""(\becho ["']?[\w-]{1,32}:)([^\s"'|]{1,200})(?=["']? ?\| ?(?:sudo )?chpasswd)""",
    ),
    ((" pass:",), "-pass", r"(-pass(?:in|out|word)? pass:)(\S+)"),
    (
        ("curl",),
        "-u",
        rf"""(\bcurl\b{_LATER}\s(?:-[a-zA-Z]{{0,4}}u ?|--(?:proxy-)?user[ =])"""
        r"""["']?[^\s:]{0,100}:)([^\s"']+)""",
    ),
    (("curl",), "=", rf"""(\bcurl\b{_LATER}\s(?:-b|--cookie) ["']?[\w.-]{{1,100}}=)([^"'\n ]+)"""),
    (("smbclient",), "%", r"""(-U ?["']?[^\s%]{1,100}%)([^\s"']+)"""),
    (
        ("htpasswd -",),
        "b",
        rf"(\bhtpasswd -(?:\w{{0,4}}n\w{{0,4}}|\w{{1,5}}(?: -\w)? \S{{1,200}})"
        rf" \S{{1,99}} ){_ARGUMENT}",
    ),
    (
        ("auth=", "auth = ", "auth(", "credential("),
        ",",
        r"""((?:[Aa]uth(?: ?= ?)?|Credential)\(["'][^"'\n]{0,99}["'], ?)"""
        rf"""(?!["']pass(?:word)?["'])({QUOTED})(?=\))""",
    ),
    (
        ("login", "log in", "sign in", "creds", "credentials"),
        " / ",
        r"(?i)(\b(?:(?:log ?in|sign in) (?:with|as|using)|(?:login|creds|credentials)(?::| are))"
        r"[*` ]{1,4}[\w.@+-]{1,64}`? / `?)((?=[^\s`]{0,60}[\d!@#$%])[^\s`]{5,199}[^\s`.,])",
    ),
    (("vault login ",), " ", rf"(\bvault login ){_MIXED}([\w.-]{{8,}})"),
    _flag("mysql,mariadb,7z", "-p", "-p"),
    _flag("mongo,cqlsh,influx", "-p", r"-p (?![\d:.]{2,30}\s)"),
    _flag("docker login,podman login,registry login,az login,oc login,cf login", "-p", "-p ?"),
    (("sshpass",), "-p", rf"(\bsshpass -p ?){_ARGUMENT}"),
    _flag("sqlcmd,bcp,mosquitto_,ipmitool,zip,unzip", "-p", "-P ?"),
    _flag("redis-cli,valkey-cli", "-cli", "(?:-a|AUTH) "),
    _flag("ldapsearch,ldapadd,ldapmodify,security add-", "-w", "-w "),
    _flag("openssl enc,openssl aes", "-k", "-[kK] "),
    _flag("gh secret set", "-b", "(?:-b|--body)[ =]"),
    _flag("keyvault secret set,ssm put-parameter", "--value", "--value[ =]"),
    _flag("ssh-keygen", "-n", "-N "),
    _flag("rabbitmqctl", "_", r"(?:add_user|change_password) \S{1,99} "),
    _flag("mc alias", " set ", r"set (?:\S{1,200} ){3}"),
    _flag("nuget push", "-k", "-k "),
)
PLACE_CUES = frozenset(cue for cues, _, _ in _PLACES for cue in cues)


def mask_places(text: str, lowered: str, found: set[str]) -> str:
    """`found` holds those of `PLACE_CUES` that are in `lowered`."""
    for cues, mark, pattern in () if found.isdisjoint(PLACE_CUES) else _PLACES:
        if not found.isdisjoint(cues) and mark in lowered:
            # Chinese and Japanese put no space before a program's name.
            text = re.sub(pattern.replace(r"\b", r"(?a:\b)"), _mask, text)
    return text


def _mask(match: re.Match[str]) -> str:
    return match[0] if is_placeholder(match[2]) else match[1] + masked(match[2])
