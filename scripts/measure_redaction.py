"""The figures of docs/secrets.md. Needs Python 3.11.

`--rules` scores made-up secrets, drawn from a scanner's rules in gitleaks' TOML format.
`--text` counts the lines that are changed in source files and `.jsonl.xz` transcripts.
"""

import argparse
import json
import lzma
import random
import re
import string
import time
import warnings
from collections import Counter
from pathlib import Path
from re import _parser

import tomllib

from plateau_core.redact import redact
from plateau_core.text import without_colour

ALNUM = string.ascii_letters + string.digits
CATEGORIES = {"CATEGORY_DIGIT": string.digits, "CATEGORY_WORD": ALNUM + "_", "CATEGORY_SPACE": " "}
# Text drawn from these is nothing like the real thing. Tests cover each of them.
TOO_LOOSE = ("generic-api-key", "curl-auth-", "private-key", "slack-webhook-url", "jwt")
SETTINGS = (
    "{0}_API_KEY={2}",
    '{1}_token = "{2}"',
    '"{1}Secret": "{2}",',
    "{1}_key: {2}",
    'export {0}_KEY="{2}"',
)
GO_ONLY = {"(?i)": "", "[:alnum:]": "A-Za-z0-9", r"\z": r"\Z", "(?-i:": "(?:", "(?s:": "(?:"}


def draw(pattern, groups):
    """Random text that fits a parsed pattern. `groups` receives what each group got."""
    text = ""
    for operation, argument in pattern:
        match str(operation):
            case "LITERAL":
                text += chr(argument)
            case "ANY" | "NOT_LITERAL":
                text += random.choice(string.ascii_letters)
            case "IN":
                text += random.choice(members(argument))
            case "MAX_REPEAT" | "MIN_REPEAT":
                least, most, part = argument
                count = random.randint(least, min(most, least + 20))
                text += "".join(draw(part, groups) for _ in range(count))
            case "BRANCH":
                text += draw(random.choice(argument[1]), groups)
            case "SUBPATTERN":
                groups[argument[0]] = draw(argument[3], groups)
                text += groups[argument[0]]
    return text


def members(items):
    found = ""
    for kind, value in items:
        if str(kind) == "RANGE":
            found += "".join(map(chr, range(value[0], value[1] + 1)))
        elif str(kind) != "NEGATE":
            found += chr(value) if str(kind) == "LITERAL" else CATEGORIES.get(str(value), "")
    if str(items[0][0]) == "NEGATE" or not found:
        return [letter for letter in ALNUM + "!" if letter not in found]
    return found.replace("=", "") if len(found) > 12 else found  # padding only ends base64


def samples(rule):
    """Up to ten secrets that the rule finds, each with its kind and the line that holds it."""
    source = rule["regex"]
    for go, python in GO_ONLY.items():
        source = source.replace(go, python)
    is_named = "(?:=|>|:{1,3}=" in source
    for setting in SETTINGS * 2:
        groups = {}
        whole = draw(_parser.parse(source), groups).strip()
        secret = groups.get(rule.get("secretGroup", 1), "")
        if is_named:
            vendor = re.sub(r"\W", "_", rule["keywords"][0])
            line = setting.format(vendor.upper(), vendor, secret)
        else:
            line, secret = f"it returned {whole} just then", secret if len(secret) >= 8 else whole
        if len(secret) >= 8 and re.search(source, line, re.IGNORECASE):
            yield "after a name" if is_named else "alone", line, secret


def score(rules_file):
    caught, drawn, whole, families = Counter(), Counter(), Counter(), Counter()
    for rule in tomllib.loads(rules_file.read_text())["rules"]:
        if "regex" not in rule or "path" in rule or rule["id"].startswith(TOO_LOOSE):
            continue
        try:
            results = [(kind, is_hidden(line, secret)) for kind, line, secret in samples(rule)]
        except re.error:
            print(f"left out, as Python cannot read it: {rule['id']}")
            continue
        for kind in {kind for kind, _ in results}:
            drawn[kind] += len(results)
            caught[kind] += sum(hidden for _, hidden in results)
            families[kind] += 1
            whole[kind] += all(hidden for _, hidden in results)
    for kind in drawn:
        rules = f"every one in {whole[kind]} of {families[kind]} rules"
        print(f"{kind}: {caught[kind]} of {drawn[kind]}; {rules}")


def is_hidden(line, secret):
    """No ten characters in a row survive, past the first third, where a public prefix may be."""
    masked, tail = redact(line), secret[len(secret) // 3 :]
    return not any(tail[at : at + 10] in masked for at in range(max(len(tail) - 9, 1)))


def strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        ids = ("id", "tool_use_id", "type", "signature", "name")
        yield from strings([part for key, part in value.items() if key not in ids])
    elif isinstance(value, list):
        for part in value:
            yield from strings(part)


def texts(path):
    if path.suffix != ".xz":
        return [path.read_text(errors="replace")]
    with lzma.open(path, "rt") as file:
        return set(strings([json.loads(line).get("message", {}).get("content") for line in file]))


def count_changes(paths):
    lines = changed = size = seconds = 0
    for text in (without_colour(text) for path in paths for text in texts(path)):
        began = time.process_time()
        masked = redact(text)
        seconds += time.process_time() - began
        kept = set(masked.split("\n"))
        changed += sum(line not in kept for line in text.split("\n"))
        lines, size = lines + text.count("\n") + 1, size + len(text)
    print(f"{changed} of {lines:,} lines changed; {seconds / size * 1e9:.0f} ms of CPU a megabyte")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rules", type=Path)
    parser.add_argument("--text", type=Path, nargs="+")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    random.seed(2026)
    if options.rules:
        score(options.rules)
    if options.text:
        count_changes(options.text)
