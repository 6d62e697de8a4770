"""What a session was asked and where it stands, for the handoff and the Signal pane."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice, takewhile
from pathlib import Path
from sqlite3 import Connection

from plateau_bridge.memory import notes
from plateau_bridge.model.events import EDIT, READ
from plateau_bridge.sessions.standing_requests import StandingRequests, read_standing
from plateau_bridge.sessions.turns import Turn, all_turns, recent_start
from plateau_bridge.sessions.wording import is_an_order, says_something
from plateau_bridge.store import memory_tables
from plateau_bridge.store.connection import reading
from plateau_bridge.store.receipts import Filter, Receipt, get_receipt, in_time_order
from plateau_bridge.store.sessions import get_session
from plateau_core.changes.comments import WAITING, LineComment, read_comments
from plateau_core.errors import PlateauError
from plateau_core.fences import prose_and_code
from plateau_core.text import clip, one_line

_LAST_CALLS = 6
_RECENT_CALLS = 2000  # the turns that hold these are read in full
_CALLS_OF_A_TASK, _SHORTEST_TASK = 8, 24
_CLOSING_CHARS = 300
_SENTENCE = r"(?:[^.!?\n]|\.(?=\w))+"
_AWAITING = (
    r"(?i)(?:^\W*|\b(?:still|now|just|I'm|I am|I'll|I will) |[—,;] )"
    r"(?:wait(?:ing)? (?:for|on)|awaiting)\b"
    r"|\b(?:I'll|will) (?:report|be notified|check back|update you)\b"
    r"|\b(?:agents?|reviewers?|tasks?) (?:is|are) (?:still |now )?(?:running|working)\b"
)
_THE_PERSON = r"(?i)\byour\b|(?<!update )\byou\b|\b(?:approval|go-ahead|confirmation)\b"
_PLAN_FILE = r"(?i)(?:^|[/\\])(?:plans?[/\\].*|(?:[^/\\]*[-_.])?plan[^a-z/\\]*)\.md$"
_NOT_THE_WORKS = r"(?:^|/)(?:\.plateau|skills|commands|agents|prompts|templates)/"
_MARKDOWN_PATH = r"[\w.~/\\-]{1,300}\.md\b"
_FOLDERS = r"(?<!\S)[@~]?/?(?:[\w.@-]+/){2,}"
_HEADING = r"(?m)^(#{1,3}) +(.+)$"
_ABOUT_TO_ACT = r"(?i)(?::|\b(?:let me(?! know)|let's|now I(?:'ll| will| need))\b[^\n?]*)\s*\Z"


@dataclass(frozen=True)
class Story:
    """Empty for a session that the store does not have.

    It holds every request, but in a long session only the recent turns have their calls.
    """

    turns: Sequence[Turn] = ()  # with rewound ones, whose edits may still stand
    standing: StandingRequests = field(default_factory=StandingRequests)
    current: str = ""  # the request that the work has moved on to, if it has left the first behind
    title: str = ""  # the person's or the host's; not the first request over again
    host: str = ""
    started: float = 0.0
    plan: str = ""  # accepted in plan mode
    plan_file: str = ""
    todos: Sequence[notes.TodoItem] = ()
    decisions: Sequence[str] = ()
    dead_ends: Sequence[str] = ()
    last_calls: Sequence[Receipt] = ()  # the main agent's, for the latest request
    failures: Sequence[notes.Failure] = ()  # still open, from the latest request; newest first
    comments: Sequence[LineComment] = ()  # not yet sent, or sent with the latest request or since
    unread_calls: int = 0  # those of a long session that its turns do not hold

    @cached_property
    def asked(self) -> list[Turn]:
        """The person's requests, oldest first, with those that they dropped."""
        return [turn for turn in self.turns if turn.request and not turn.rewound]

    @property
    def latest(self) -> Turn | None:
        return next(reversed(self.asked), None)

    @cached_property
    def opening(self) -> str:
        """The first request that names some work, in this session or the one that it carries on."""
        said = (self.standing.goal, *(turn.text for turn in self.asked))
        kept = [words for words in said if words and not self.is_dropped(words)]
        return next(filter(says_something, kept), kept[0] if kept else "")

    @property
    def awaited(self) -> str:
        """Its closing words, if they say that it waits for work of its own, not for the person."""
        closing = self.latest.reply[-_CLOSING_CHARS:] if self.latest else ""
        if not (self.latest and self.latest.ended_on_reply) or closing.rstrip("*").endswith("?"):
            return ""
        found = [each for each in re.findall(_SENTENCE, closing) if re.search(_AWAITING, each)]
        return next((each.strip() for each in found[-1:] if not re.search(_THE_PERSON, each)), "")

    @property
    def is_answered(self) -> bool:
        """A call is stored once it ends, so words that announce one do not end a turn."""
        turn = self.latest
        has_ended = turn and turn.ended_on_reply and not re.search(_ABOUT_TO_ACT, turn.reply)
        return bool(has_ended and not self.awaited)

    def is_dropped(self, request: str) -> bool:
        return bool(self.standing.dropped) and one_line(request) in self.standing.dropped


def without_folders(request: str) -> str:
    """For a row that has room for a file's name only."""
    return re.sub(_FOLDERS, "", request)


def headings(markdown: str) -> list[str]:
    prose, _ = prose_and_code(markdown)
    return [clip(words, 90) for _, words in re.findall(_HEADING, prose)]


def plan_title(plan: str) -> str:
    return next(iter(headings(plan)), clip(plan, 120))


def read_story(root: Path, session: str) -> Story:
    standing = read_standing(root, session)
    with reading(root) as db:
        found = get_session(db, session)
        if found is None:
            return Story(standing=standing)
        turns, began, receipt = _read_turns(db, session)
        start = one_line(found.title)[:40].rstrip("…")
        is_quoted = any(one_line(turn.text).startswith(start) for turn in turns)
        since = turns[-1].time if turns else 0
        story = Story(
            turns,
            standing,
            title="" if is_quoted else found.title,
            host=found.host,
            started=found.started,
            plan=found.plan or "",
            plan_file=_plan_file(db, session, turns),
            todos=notes.todos(db, session),
            decisions=[each.text for each in notes.statements(db, session, memory_tables.DECISION)],
            dead_ends=[each.text for each in notes.statements(db, session, memory_tables.DEAD_END)],
            last_calls=_last_calls(db, session, since, receipt),
            failures=[each for each in notes.open_errors(db, session) if each.error.time >= since],
            comments=_open_comments(root, session, turns),
            unread_calls=found.receipts - sum(turn.calls for turn in turns) if receipt else 0,
        )
        return replace(story, current=_current(db, session, story, began))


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


def _read_turns(db: Connection, session: str) -> tuple[list[Turn], float, int]:
    """With the time and the receipt after which they hold their calls.

    Whether the work is checked rests on its last code edit and its last check, however old.
    """
    began, receipt = recent_start(db, session, _RECENT_CALLS)
    turns = all_turns(db, session, after=receipt)
    has_code_edit = any(edit.is_code for turn in turns for edit in turn.edits)
    if not receipt or (has_code_edit and any(turn.checks for turn in turns)):
        return turns, began, receipt
    return all_turns(db, session), 0, 0


def _current(db: Connection, session: str, story: Story, known_from: float) -> str:
    """The story has the calls of the turns since `known_from`."""

    def names_work(turn: Turn) -> bool:
        return not story.is_dropped(turn.text) and says_something(turn.text)

    first = [turn.request for turn in islice(filter(names_work, story.asked), 2)]
    for turn in takewhile(lambda turn: turn.request not in first, reversed(story.asked)):
        if len(turn.text) > _SHORTEST_TASK and is_an_order(turn.text) and names_work(turn):
            is_going_on = turn is story.latest and not story.is_answered
            if is_going_on or _is_work(db, session, turn, known_from):
                return turn.text
    return ""


def _is_work(db: Connection, session: str, turn: Turn, known_from: float) -> bool:
    if turn.time >= known_from:
        return bool(turn.edits) or turn.calls >= _CALLS_OF_A_TASK
    query = """SELECT kind = 'edit' AND outcome = 'ok' AND file IS NOT NULL FROM receipts
        WHERE session = ? AND request = ? ORDER BY id DESC LIMIT ?"""
    calls = db.execute(query, (session, turn.request, _CALLS_OF_A_TASK)).fetchall()
    return len(calls) == _CALLS_OF_A_TASK or any(is_edit for (is_edit,) in calls)


def _open_comments(root: Path, session: str, turns: Sequence[Turn]) -> list[LineComment]:
    asked = [turn.time for turn in turns if turn.request]
    since = asked[-2] if len(asked) > 1 else 0
    try:
        ours = [each for each in read_comments(root) if each.session == session]
    except PlateauError:  # the diff screen reports a damaged file
        return []
    return [each for each in ours if each.state == WAITING or each.time > since]


def _plan_file(db: Connection, session: str, turns: Sequence[Turn]) -> str:
    """The last that the person named or the agent edited; else the last that it read."""
    naming = (turn for turn in turns if ".md" in turn.text)
    named = [(t.time, path) for t in naming for path in re.findall(_MARKDOWN_PATH, t.text[:1000])]
    edited = [(edit.time, edit.file) for turn in turns for edit in turn.edits]
    read = []
    for call in in_time_order(db, Filter(session, file="plan")):  # however long ago
        if call.file and not call.failed and call.kind == EDIT:
            edited.append((call.time, call.file))
        elif call.file and not call.failed and call.kind == READ and not call.agent_id:
            read.append((call.time, call.file))
    return _last_plan([*named, *edited]) or _last_plan(read)


def _last_plan(files: Iterable[tuple[float, str]]) -> str:
    plans = (each for each in files if re.search(_PLAN_FILE, each[1]))
    plans = (each for each in plans if not re.search(_NOT_THE_WORKS, each[1]))
    return max(plans, default=(0, ""))[1]


def _last_calls(db: Connection, session: str, since: float, after: int) -> list[Receipt]:
    ids = db.execute(
        """SELECT id FROM receipts WHERE session = ? AND agent_id = '' AND time >= ? AND id > ?
        AND (target != tool OR reason != '') ORDER BY id DESC LIMIT ?""",
        (session, since, after, _LAST_CALLS),
    ).fetchall()
    return [receipt for (number,) in reversed(ids) if (receipt := get_receipt(db, number))]
