"""The manual's pages, and the commands that they show."""

import re
from pathlib import Path

TOP = Path(__file__).parents[2]
PAGES = [TOP / "README.md", *sorted(TOP.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S)


def shell_lines(page):
    lines = "".join(blocks(page, "sh")).splitlines()
    return [re.sub(r"\s+# .*", "", line) for line in lines if line.strip()]


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.M | re.S)
