"""The lines that come from the session itself: what was asked, what was said, what was seen."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from plateau_bridge.handoff.inheritance import EARLIER, LATEST, OPENING, PINNED, THEN
from plateau_bridge.handoff.model import HandoffLine, Part, clean, line
from plateau_bridge.handoff.story import Story, headings, plan_title
from plateau_bridge.hosts.registry import host_named
from plateau_bridge.memory.markers import marked_lines
from plateau_bridge.sessions.hosts import labels_hosts
from plateau_bridge.sessions.turns import FAIL, OK, SeenCheck, Turn, latest_checks
from plateau_bridge.sessions.wording import forbids, says_something, without_pastes
from plateau_bridge.store.receipts import Receipt
from plateau_core.fences import fence_mark
from plateau_core.text import clip, counted, one_line

_GOAL_CHARS, _LATEST_CHARS, _RECENT_CHARS = 600, 1200, 360
_ONLY_CHARS = 1800  # of a request that is both the first and the latest
_RECENT = 3
_MOST_ANSWERS = _MOST_COMMENTS = 5
_SHORT_REQUEST = 280
_EARLIER_CHARS = 1000  # for all of them
_REPORT_CHARS = 1500
_SHORT_REPLY = 60
_MOST_FILES, _MOST_COMMITS, _MOST_CHECKS, _MOST_TODOS = 8, 4, 4, 6
_REFERS_BACK = re.compile(r"(?i)^\W*(?:yes|no|ok|okay|sure|option|both|\d)\b|#\d")
_MARKUP = re.compile(r"(?:<[^<>]*(?:>|…$) ?){4,}")
_RULE = re.compile(r"[\s|:=*_`─-]*")
_DECORATION = re.compile(r"`★ Insight ─+`.*?(?:`─+`|$)|\*\*")
_RESULTS = {OK: "passed", FAIL: "failed"}


def quoted(words: str, limit: int) -> str:
    """Its start and its end: what is asked often comes after what is pasted."""
    if len(words) > limit:
        words = without_pastes(words)
    words = one_line(clean(words))
    if len(words) > limit:
        words = _MARKUP.sub("[pasted markup] ", words)
    if len(words) > limit:
        head = limit * 2 // 3
        words = f"{words[:head].rsplit(' ', 1)[0]} … {_tail(words, limit - head).lstrip('… ')}"
    return f'"{words}"'


def _tail(words: str, limit: int) -> str:
    return words if len(words) <= limit else "… " + words[-limit:].split(" ", 1)[-1]


def request_as_goal(story: Story) -> str:
    asked = story.asked
    if story.current:
        return f"{quoted(story.current, _RECENT_CHARS)} (the newest request that set work going)"
    if not story.opening:
        return ""
    is_only = [turn.text for turn in asked] == [story.opening]
    later = "; later ones take precedence" if len(asked) > 2 else ""
    return f"{quoted(story.opening, _ONLY_CHARS if is_only else _GOAL_CHARS)}{OPENING}{later})"


def told_lines(story: Story, goal: str) -> Iterator[HandoffLine]:
    """`goal` is the one stated outside the conversation, if any."""
    if labels_hosts([story.host]):
        yield line(Part.AIM, f"the session ran in: {host_named(story.host).title}")
    if story.title:
        yield line(Part.AIM, f"session title: {story.title}")
    yield from pinned_lines(story)
    is_left_behind = story.current or (goal and len(story.asked) > 1)
    if is_left_behind and story.opening and one_line(story.opening) != goal:
        yield _asked("first request", story.opening, _RECENT_CHARS)
    yield from _requests(story, opening_is_goal=not goal)
    yield from _answers(story)
    for comment in story.comments[-_MOST_COMMENTS:]:
        yield _asked(f"review comment on {comment.place}", comment.text, _RECENT_CHARS)
    yield from _report(story)
    yield from _todos(story)
    yield from _plan(story)
    yield from _work(story)


def pinned_lines(story: Story) -> list[HandoffLine]:
    return [line(Part.ASKED, f'{PINNED}: "{pin}"', limit=600) for pin in story.standing.pinned]


def _asked(label: str, words: str, limit: int, *, essential: bool = False) -> HandoffLine:
    return line(Part.ASKED, f"{label}: {quoted(words, limit)}", essential=essential, limit=2000)


def _requests(story: Story, *, opening_is_goal: bool) -> Iterator[HandoffLine]:
    asked, opening = story.asked, one_line(story.opening)
    shown = {opening, *story.standing.pinned, *story.standing.dropped}
    recent = asked[-_RECENT - 1 : -1]
    older = [*story.standing.earlier, *(turn.text for turn in asked[: -_RECENT - 1])]
    elsewhere = shown | {one_line(turn.text) for turn in asked[-_RECENT - 1 :]}
    for words in _worth_keeping([w for w in map(one_line, older) if w not in elsewhere]):
        yield _asked(EARLIER, words, _SHORT_REQUEST)
    for turn in recent:
        if one_line(turn.text) not in shown:
            yield _asked(THEN, turn.text, _RECENT_CHARS)
            yield from _answered(turn, asked, 200) if _is_a_reply(turn.text) else ()
    latest = story.latest
    if latest is None or story.is_dropped(latest.text):
        return
    if len(asked) > 1 or not opening_is_goal or one_line(latest.text) != opening:
        yield _asked(LATEST, latest.text, _LATEST_CHARS, essential=True)
    if not story.is_answered:
        yield from _answered(latest, asked, 900 if _is_a_reply(latest.text) else 400)
    elif _is_a_reply(latest.text):
        yield from _answered(latest, asked, 400)


def _answers(story: Story) -> Iterator[HandoffLine]:
    given = [pair for turn in story.asked for pair in turn.answers.items()]
    for question, answer in given[-_MOST_ANSWERS:]:
        words = f"answer: {quoted(answer, _SHORT_REQUEST)}, to {quoted(question, 140)}"
        yield line(Part.ASKED, words, limit=500)


def _worth_keeping(requests: Sequence[str]) -> list[str]:
    """In order. Prohibitions get room first, then the newest; long ones and questions last."""

    def rank(words: str) -> int:
        if len(words) > _SHORT_REQUEST:
            return 2
        return 0 if forbids(words) else 2 if words.endswith("?") else 1

    newest_first = list(dict.fromkeys(reversed(requests)))
    kept, room = set(), _EARLIER_CHARS
    for words in sorted(newest_first, key=rank):
        if (size := min(len(words), _SHORT_REQUEST)) <= room and says_something(words):
            kept.add(words)
            room -= size
    return [words for words in reversed(newest_first) if words in kept]


def _is_a_reply(request: str) -> bool:
    stands_alone = request.startswith("/") or (request.endswith("?") and says_something(request))
    is_short = len(request) <= _SHORT_REPLY and not stands_alone
    return is_short or _REFERS_BACK.search(request[:200]) is not None


def _answered(turn: Turn, asked: Sequence[Turn], limit: int) -> Iterator[HandoffLine]:
    before = [each for each in asked if each.time < turn.time and each.reply]
    if before and (words := _tail(" ".join(_prose(before[-1].reply)), limit)):
        yield line(Part.ASKED, f'↳ after the agent said: "{words}"', limit=1000)


def _prose(reply: str) -> list[str]:
    """Its lines, less those that only lay it out, and marked ones, which have their own place."""
    unmarked = (row for row in reply.split("\n") if not any(marked_lines(row)))
    rows = (clean(row).replace("**", "").lstrip("# ") for row in unmarked)
    return [one_line(row) for row in rows if not (_RULE.fullmatch(row) or fence_mark(row))]


def _report(story: Story) -> Iterator[HandoffLine]:
    latest = story.latest
    if latest is None:
        return
    if rows := _ends(latest.reply):
        later = [call for call in story.last_calls if call.time >= latest.replied]
        when = "after its last call"
        if later:
            when = f"before r{later[0].id}; it has since made {counted(len(later), 'call')}"
            when += " or more" * (len(later) == len(story.last_calls) > 1)
        label = "its last report" if story.is_answered else f"its last words, in mid-work, {when}"
        yield line(Part.REPORT, f"{label}:")
        yield from (line(Part.REPORT, f"> {row}", limit=900) for row in rows)
    if not story.is_answered:
        said = ""
        for call in story.last_calls:
            is_new = call.reason != said and call.reason[:40] not in one_line(latest.reply)
            if is_new or call.target != call.tool:
                yield line(Part.SEEN, _call(call, call.reason if is_new else ""))
            said = call.reason


def _ends(reply: str) -> list[str]:
    """Whole lines from its end, where it says what is left, and from its start."""
    rows = [quoted(row, 700)[1:-1] for row in _prose(reply)]
    tail: list[str] = []
    while rows and sum(map(len, [rows[-1], *tail])) <= _REPORT_CHARS * 2 // 3:
        tail.insert(0, rows.pop())
    head: list[str] = []
    while rows and sum(map(len, [*head, rows[0], *tail])) <= _REPORT_CHARS:
        head.append(rows.pop(0))
    return [*head, *(["…"] if rows else []), *tail]


def _call(call: Receipt, reason: str) -> str:
    what = call.tool if call.target == call.tool else f"{call.tool} `{clip(call.target, 130)}`"
    result = f", failed: {clip(call.detail, 110)}" if call.failed else ""
    is_telling = call.kind in ("test", "search") or "background" in call.detail
    result = result or (f": {clip(call.detail, 80)}" if is_telling and call.detail else "")
    # Words before an edit often list the edits still to come.
    words = clip(_DECORATION.sub("", reason), 320 if call.kind == "edit" else 140)
    why = f' ("{words}")' if words else ""
    return f"recent call: r{call.id} {what}{why}{result}"


def _todos(story: Story) -> Iterator[HandoffLine]:
    left = [todo for todo in story.todos if todo.status != "completed"]
    if left and (done := [todo.text for todo in story.todos if todo.status == "completed"]):
        last = "; ".join(clip(each, 70) for each in done[-2:])
        yield line(Part.REPORT, f"to-dos ticked: {len(done)}, ending with {last}")
    for todo in left[:_MOST_TODOS]:
        state = "begun" if todo.status == "in_progress" else "open"
        yield line(Part.REPORT, f"to-do, {state}: {clip(todo.text, 160)}")


def _plan(story: Story) -> Iterator[HandoffLine]:
    if story.plan_file:
        yield line(Part.SEEN, f"plan file: {story.plan_file}")
    if story.plan:
        yield line(Part.SEEN, f"plan accepted in plan mode: {plan_title(story.plan)}")
    is_cut = len(story.opening) > _ONLY_CHARS
    if parts := headings(story.plan)[1:] if story.plan else is_cut and headings(story.opening):
        whose = "the plan's" if story.plan else "the first request's"
        # "Overview" under every phase would crowd out the later phases.
        distinct = [part for part, count in Counter(parts).items() if count == 1] or parts
        yield line(Part.SEEN, f"{whose} sections: {'; '.join(distinct)}", limit=600)


def _work(story: Story) -> Iterator[HandoffLine]:
    edited = [turn for turn in story.turns if turn.edits and not turn.rewound]
    is_going_on = edited and edited[-1] is story.latest and not says_something(edited[-1].text)
    for turn in reversed(edited[-2 if is_going_on else -1 :]):
        when = "for this request" if turn is story.latest else "for an earlier request"
        if turn is edited[-1] or not set(turn.files) <= set(edited[-1].files):
            yield line(Part.SEEN, f"edited {when}: {_files(turn)}", limit=700)
    # Of a commit that was amended, the last.
    commits = list({c.subject: (turn, c) for turn in story.turns for c in turn.commits}.values())
    for turn, commit in commits[-_MOST_COMMITS:]:
        when = "for this request" if turn is story.latest else "earlier"
        yield line(Part.SEEN, f"committed {when}: {clip(f'{commit.hash} {commit.subject}', 120)}")
    yield from (line(Part.SEEN, _check(each)) for each in latest_checks(story.turns, _MOST_CHECKS))
    if story.latest and (claim := story.latest.unbacked_claim):
        yield line(Part.SEEN, f'caution: it said "{claim}" with no passing check since its edits')
    if story.unread_calls:
        first = f"its first {counted(story.unread_calls, 'call')}"
        words = f"left out: any edit, commit or check in {first}; `plateau turns` lists them"
        yield line(Part.SEEN, words, essential=True)


def _files(turn: Turn) -> str:
    """The last edited first, and the project's own before any scratch file."""
    files = list(dict.fromkeys(edit.file for edit in reversed(turn.edits)))
    files.sort(key=os.path.isabs)
    more = f", and {len(files) - _MOST_FILES} more" if files[_MOST_FILES:] else ""
    return ", ".join(files[:_MOST_FILES]) + more


def _check(check: SeenCheck) -> str:
    result = _RESULTS.get(check.outcome, "ran, with no result shown")
    place = f" in {check.folder}" if check.folder else ""
    edited = len(check.edited_since)
    since = f"; {counted(edited, 'code file')} edited since" if edited else ""
    detail = f" ({clip(check.detail, 110)})" if check.outcome == FAIL and check.detail else ""
    return f"check: `{clip(check.command, 100)}`{place} {result}{detail}{since}"
