"""What a session was asked and where it stands, for the handoff and the Signal pane."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from sqlite3 import Connection

from plateau_bridge.memory import notes
from plateau_bridge.sessions.standing import Standing, read_standing
from plateau_bridge.sessions.turns import Turn, all_turns
from plateau_bridge.store import memory_tables
from plateau_bridge.store.connection import reading
from plateau_bridge.store.receipts import Receipt, get_receipt
from plateau_bridge.store.sessions import get_session
from plateau_core.errors import PlateauError
from plateau_core.text import clip, one_line

_LAST_CALLS = 6
_SHORTEST_REQUEST = 16  # "yes, go ahead" says nothing to a session that was not there
_WIDE_LETTER = re.compile("[\u2e80-\ud7af]")
_GOING_ON = re.compile(
    r"(?i)\b(?:yes|yeah|yep|ok|okay|sure|nice|great|perfect|good|thanks?|you|please|pls|go|ahead"
    r"|on|proceed|continue|carry|keep|going|do|it|that|this|with|both|next|now|try|again|looks"
    r"|sounds|what'?s|left|so|and|the|work|from|handoff|where|off|lgtm|let'?s|all|of|them)\b"
    r"|\b(?:phase|step)\b|[\W\d]"
)
# Only how a sentence opens: a search for such words anywhere finds mostly other things.
_FORBIDDING = re.compile(
    r"(?i)(?:^|[.!;\n]\s+|,\s+(?:but|and)\s+)(?:(?:please|pls|also|but|and|no),? )*"
    r"(?:(?:don['’]?t|do not)(?! (?:know|think|see|understand|forget|worry|we|you|I)\b)"
    r"|never(?! mind)|avoid|no more|stop(?= \w+ing)"
    r"|no(?= (?!problem|worries|idea|need|thank)\w{4,}(?: \w+)?(?:[.!]|$))) "
)
_PLAN_FILE = re.compile(r"(?i)(?:^|[/\\])(?:plans?[/\\].*|(?:[^/\\]*[-_.])?plan[^a-z/\\]*)\.md$")
_NOT_THE_WORKS = re.compile(r"(?:^|/)(?:\.plateau|skills|commands|agents|prompts|templates)/")
_MARKDOWN_PATH = re.compile(r"[\w.~/\\-]{1,300}\.md\b")
_FOLDERS = re.compile(r"(?<!\S)[@~]?/?(?:[\w.@-]+/){2,}")
_HEADING = re.compile(r"(?m)^(#{1,3}) +(.+)$")
_FENCED = re.compile(r"(?s)```.*?(?:```|\Z)")
_ABOUT_TO_ACT = re.compile(
    r"(?i)(?::|\b(?:let me(?! know)|let's|now I(?:'ll| will| need))\b[^\n?]*)\s*\Z"
)


@dataclass(frozen=True)
class Story:
    """Empty for a session that the store does not have."""

    turns: Sequence[Turn] = ()  # with rewound ones, whose edits may still stand
    standing: Standing = field(default_factory=Standing)
    title: str = ""  # the person's or the host's; not the first request over again
    started: float = 0.0
    plan: str = ""  # accepted in plan mode
    plan_file: str = ""
    todos: Sequence[notes.Todo] = ()
    decisions: Sequence[str] = ()
    dead_ends: Sequence[str] = ()
    last_calls: Sequence[Receipt] = ()  # the main agent's, for the latest request

    @property
    def asked(self) -> list[Turn]:
        """The person's requests, oldest first, with those that they dropped."""
        return [turn for turn in self.turns if turn.request and not turn.rewound]

    @property
    def latest(self) -> Turn | None:
        return next(reversed(self.asked), None)

    @property
    def opening(self) -> str:
        """The first request that names some work, in this session or the one that it carries on."""
        said = (self.standing.goal, *(turn.text for turn in self.asked))
        kept = [words for words in said if words and not self.is_dropped(words)]
        return next(filter(says_something, kept), kept[0] if kept else "")

    @property
    def is_answered(self) -> bool:
        """A call is stored once it ends, so words that announce one do not end a turn."""
        turn = self.latest
        return bool(turn and turn.ended_on_reply and not _ABOUT_TO_ACT.search(turn.reply))

    def is_dropped(self, request: str) -> bool:
        return bool(self.standing.dropped) and one_line(request) in self.standing.dropped


def says_something(request: str) -> bool:
    """Whether it means anything without the message that it answers."""
    words = request[:400].strip()
    if words.startswith("/") and " " not in words:
        return False
    size = len(words) + len(_WIDE_LETTER.findall(words))
    return size >= _SHORTEST_REQUEST and len(_GOING_ON.sub("", words)) > 3


def forbids(request: str) -> bool:
    """For a label, and for what to keep longest. The request is always given whole."""
    return _FORBIDDING.search(request[:600]) is not None


def without_folders(request: str) -> str:
    """For a row that has room for a file's name only."""
    return _FOLDERS.sub("", request)


def headings(markdown: str) -> list[str]:
    return [clip(words, 90) for _, words in _HEADING.findall(_FENCED.sub("", markdown))]


def plan_title(plan: str) -> str:
    return next(iter(headings(plan)), clip(plan, 120))


def read_story(root: Path, session: str) -> Story:
    standing = read_standing(root, session)
    with reading(root) as db:
        found = get_session(db, session)
        if found is None:
            return Story(standing=standing)
        turns = all_turns(db, session)
        is_quoted = any(one_line(t.text).startswith(found.title[:40].rstrip("…")) for t in turns)
        return Story(
            turns,
            standing,
            title="" if is_quoted else found.title,
            started=found.started,
            plan=found.plan or "",
            plan_file=_plan_file(db, session, turns),
            todos=notes.todos(db, session),
            decisions=[each.text for each in notes.statements(db, session, memory_tables.DECISION)],
            dead_ends=[each.text for each in notes.statements(db, session, memory_tables.DEAD_END)],
            last_calls=_last_calls(db, session, turns[-1].time if turns else 0),
        )


def find_request(story: Story, words: str) -> str:
    """The request that reads `words`, or the only one that contains them."""
    standing = story.standing
    said = {one_line(turn.text) for turn in story.asked} | {*standing.pinned, *standing.earlier}
    wanted = one_line(words)
    matches = {wanted} & said or {each for each in said if wanted.lower() in each.lower()}
    if len(matches) != 1 or not wanted:
        cause = f'{len(matches) or "no"} requests of the session match "{clip(words, 60)}"'
        raise PlateauError(cause, fix="quote one as `plateau turns` shows it")
    return matches.pop()


def _plan_file(db: Connection, session: str, turns: Sequence[Turn]) -> str:
    """The last that the person named or the agent edited; else the last that it read."""
    named = [(t.time, path) for t in turns for path in _MARKDOWN_PATH.findall(t.text[:1000])]
    edited = [(edit.time, edit.file) for turn in turns for edit in turn.edits]
    read = db.execute(
        """SELECT time, file FROM receipts WHERE session = ? AND kind = 'read' AND agent_id = ''
        AND outcome = 'ok' AND file LIKE '%plan%.md'""",
        (session,),
    )
    return _last_plan([*named, *edited]) or _last_plan(read)


def _last_plan(files: Iterable[tuple[float, str]]) -> str:
    plans = (each for each in files if _PLAN_FILE.search(each[1]))
    plans = (each for each in plans if not _NOT_THE_WORKS.search(each[1]))
    return max(plans, default=(0, ""))[1]


def _last_calls(db: Connection, session: str, since: float) -> list[Receipt]:
    ids = db.execute(
        """SELECT id FROM receipts WHERE session = ? AND agent_id = '' AND time >= ?
        AND (target != tool OR reason != '') ORDER BY id DESC LIMIT ?""",
        (session, since, _LAST_CALLS),
    ).fetchall()
    return [receipt for (number,) in reversed(ids) if (receipt := get_receipt(db, number))]
