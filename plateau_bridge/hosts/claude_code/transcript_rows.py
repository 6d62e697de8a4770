"""What each row of a transcript means. Thinking is never looked at."""

from __future__ import annotations

from plateau_bridge.hosts.claude_code.calls import NO_RESULT, blocks_of, call_events, content_text
from plateau_bridge.hosts.claude_code.hooks import MACHINE_PROMPTS
from plateau_bridge.model.events import (
    ASIDE,
    READ,
    TRANSCRIPT,
    Answer,
    Call,
    Compaction,
    Event,
    MachinePrompt,
    ModelStep,
    Origin,
    RefusedStop,
    Request,
    Rewind,
    Summary,
    Text,
    Title,
    Usage,
    UsageLimit,
)
from plateau_bridge.model.windows_paths import portable, portable_output
from plateau_core.clock import parse_time
from plateau_core.loose import count_of, name_of, object_of, objects_in, system_text, text_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

MAX_WAITING_CALLS = 256
_MAX_REPLY_LINES = 64
_MAX_PREAMBLES = 16
_MAX_ROUNDS = 64
_PATH_KEYS = ("file_path", "notebook_path", "path")
_MAX_TIME = 32_503_680_000  # the year 3000
_NOT_TYPED = (
    *MACHINE_PROMPTS,
    *("<command-name>", "<local-command-", "<bash-", "[Request interrupted", "Unknown command: /"),
)
_MAX_ANSWERS = 8
_REFUSAL, _FEEDBACK = "The user doesn't want to proceed", "the user said:\n"
_HOSTS_OWN_FEEDBACK, _HOSTS_NOTE = "The user wants to clarify", "\n\nNote: The user's next message"
_STOP_REFUSED = "Stop hook feedback"
_LIMIT_WORDS = ("usage limit", "limit reached", "hit your limit", "rate limit", "rate_limit")


class _Waiting:
    """A call whose result is still to come."""

    def __init__(
        self, block: dict[str, Any], cwd: str, step: str, reason: str, lines: list[int]
    ) -> None:
        self.block = block
        self.cwd = cwd  # its result's row has the folder that a `cd` in it led to
        self.step = step
        self.reason = reason
        self.lines = lines


class Conversation:
    """One file's rows, turned into events in order.

    A reply spans several lines, and its results come later still. `open_lines` names the lines
    that matter yet, so a later reader takes over by reading those again: no raw text is kept.
    """

    def __init__(self, session: str, agent_id: str, agent_type: str, time: float) -> None:
        self.time = time  # of the last row that had one
        self._session, self._agent_id, self._agent_type = session, agent_id, agent_type
        self._waiting: dict[str, _Waiting] = {}
        self._step = ""
        self._usage = (0, 0)
        self._counted: object = None
        self._said = ""
        self._said_lines: list[int] = []
        self._acted = self._on_windows = False

    def open_lines(self) -> list[int]:
        lines = set(self._said_lines)
        for call in self._waiting.values():
            lines.update(call.lines)
        return sorted(lines)

    def waiting_calls(self) -> list[str]:
        return list(self._waiting)

    def unfinished(self) -> list[Call]:
        origin, calls = Origin(self._session, TRANSCRIPT, agent_id=self._agent_id), []
        for call_id, waiting in self._waiting.items():
            tool, tool_input = name_of(waiting.block, "name"), object_of(waiting.block, "input")
            calls.append(call_events(origin, self.time, call_id, tool, tool_input, None)[0])
        return [call for call in calls if isinstance(call, Call)]

    def keep_waiting(self, call_ids: list[str]) -> None:
        self._waiting = {name: call for name, call in self._waiting.items() if name in call_ids}

    def read(self, row: dict[str, Any], offset: int) -> list[Event]:
        kind = row.get("type")
        if kind in ("custom-title", "ai-title") and not self._agent_id:
            title = text_of(row, "customTitle", "aiTitle")
            return [Title(self._origin(row), self.time, title, kind == "custom-title")]
        if kind not in ("assistant", "user", "system", "attachment"):
            return []
        time = parse_time(row.get("timestamp"))
        if time is not None and 0 < time < _MAX_TIME:
            self.time = time
        origin = self._origin(row)
        line_id = name_of(row, "uuid") or f"@{offset}"
        if kind == "assistant":
            return self._reply(origin, row, offset)
        if kind == "user":
            return self._results(origin, row) or self._prompt(origin, row, line_id)
        if origin.agent_id:
            return []
        if row.get("subtype") == "compact_boundary":
            facts = object_of(row, "compactMetadata")
            trigger, tokens = name_of(facts, "trigger"), count_of(facts, "preTokens")
            return [Compaction(origin, self.time, line_id, trigger, tokens)]
        queued = object_of(row, "attachment")
        is_prompt = queued.get("commandMode", "prompt") == "prompt" and not queued.get("isMeta")
        if queued.get("type") == "queued_command" and is_prompt:
            text = _typed(content_text(queued.get("prompt")))
            if _is_from_machine(queued):
                return [MachinePrompt(origin, self.time, text, line_id=line_id)]
            return [Request(origin, self.time, text, line_id=line_id)] if text else []
        return []

    def _origin(self, row: dict[str, Any]) -> Origin:
        agent_id = self._agent_id
        if not agent_id and row.get("isSidechain") is True:
            agent_id = name_of(row, "agentId") or "sidechain"
        cwd = system_text(row, "cwd")
        origin = Origin(self._session, TRANSCRIPT, portable(cwd), agent_id, self._agent_type)
        self._on_windows = origin.cwd != cwd
        return origin

    def _reply(self, origin: Origin, row: dict[str, Any], offset: int) -> list[Event]:
        message = object_of(row, "message")
        if row.get("isApiErrorMessage") or message.get("model") == "<synthetic>":
            return [UsageLimit(origin, self.time)] if _is_usage_limit(row) else []
        step = name_of(message, "id") or name_of(row, "requestId", "uuid") or f"@{offset}"
        if step != self._step:
            self._step, self._usage, self._said, self._said_lines = step, (0, 0), "", []
        counted, self._counted = self._counted, (step, message.get("usage"))
        # Most lines of a reply repeat its usage.
        events = [] if counted == self._counted else self._steps(origin, message)
        for block in blocks_of(message.get("content")):
            if block.get("type") == "text" and (text := text_of(block, "text").strip()):
                self._hear(text, offset)
                events.append(Text(origin, self.time, text, step))
            elif block.get("type") == "tool_use":
                call_id = name_of(block, "id") or f"{self._session}@{offset}"
                lines = [*self._said_lines, offset]
                self._waiting[call_id] = _Waiting(block, origin.cwd, step, self._said, lines)
                self._acted = True
        return events + self._abandon(origin, keep=MAX_WAITING_CALLS)

    def _steps(self, origin: Origin, message: dict[str, Any]) -> list[Event]:
        usage, asides = _usages(message)
        # A fork copies some old lines with their usage zeroed.
        if not usage.context or (usage.context, usage.output) == self._usage:
            return []
        self._usage, step = (usage.context, usage.output), self._step
        events: list[Event] = [ModelStep(origin, self.time, step, name_of(message, "model"), usage)]
        for number, (model, spent) in enumerate(asides):
            aside = Origin(origin.session, TRANSCRIPT, origin.cwd, ASIDE)
            events.append(ModelStep(aside, self.time, f"{step}#{number}", model, spent))
        return events

    def _hear(self, text: str, offset: int) -> None:
        """A call's reason is the run of text just before it, or before its siblings."""
        if self._acted or len(self._said_lines) >= _MAX_REPLY_LINES:
            self._said, self._said_lines, self._acted = "", [], False
        self._said = f"{self._said}\n{text}".lstrip()
        self._said_lines.append(offset)

    def _results(self, origin: Origin, row: dict[str, Any]) -> list[Event]:
        blocks = blocks_of(object_of(row, "message").get("content"))
        results = [block for block in blocks if block.get("type") == "tool_result"]
        events: list[Event] = []
        for result in results:
            if (call_id := name_of(result, "tool_use_id")) in self._waiting:
                failed = result.get("is_error") is True
                response = row.get("toolUseResult") if len(results) == 1 and not failed else None
                shown = content_text(result.get("content"))
                events += self._finish(origin, call_id, response, failed, shown)
                if not origin.agent_id:
                    events += self._persons_words(origin, call_id, response, shown * failed)
        return events

    def _persons_words(
        self, origin: Origin, call_id: str, response: object, error: str
    ) -> list[Event]:
        """Those that come as a call's result: answers, or what to do in place of a refused call."""
        if error.startswith(_REFUSAL):
            typed = error.partition(_FEEDBACK)[2].partition(_HOSTS_NOTE)[0].strip()
            is_typed = typed and not typed.startswith(_HOSTS_OWN_FEEDBACK)
            # Just after the call, which belongs to the turn that it ends.
            return [Request(origin, self.time + 0.001, typed, line_id=call_id)] if is_typed else []
        answers = object_of(response, "answers") if isinstance(response, dict) else {}
        given = ((each, text_of(answers, each)) for each in list(answers)[:_MAX_ANSWERS])
        return [Answer(origin, self.time, question, text) for question, text in given if text]

    def _finish(
        self, origin: Origin, call_id: str, response: object, failed: bool, shown: str
    ) -> list[Event]:
        waiting = self._waiting.pop(call_id)
        tool, tool_input = name_of(waiting.block, "name"), object_of(waiting.block, "input")
        if self._on_windows:
            paths = {key: text_of(tool_input, key) for key in _PATH_KEYS if key in tool_input}
            tool_input = tool_input | {
                key: portable(path.replace("\\", "/")) for key, path in paths.items()
            }
        cwd = waiting.cwd or origin.cwd
        origin = Origin(origin.session, TRANSCRIPT, cwd, origin.agent_id, self._agent_type)
        events = call_events(origin, self.time, call_id, tool, tool_input, response, failed, shown)
        if isinstance(call := events[0], Call):
            call.step, call.reason = waiting.step, waiting.reason
            if self._on_windows:
                call.output = call.output.replace("\r\n", "\n")
                call.output = call.output if call.kind == READ else portable_output(call.output)
        return events

    def _abandon(self, origin: Origin, keep: int = 0) -> list[Event]:
        """Calls that will never get a result, as when the host was killed."""
        events: list[Event] = []
        while len(self._waiting) > keep:
            oldest = next(iter(self._waiting))
            events += self._finish(origin, oldest, None, True, NO_RESULT)
        return events

    def _prompt(self, origin: Origin, row: dict[str, Any], line_id: str) -> list[Event]:
        text = content_text(object_of(row, "message").get("content"))
        if origin.agent_id:
            return []
        if row.get("isCompactSummary"):
            return [Summary(origin, self.time, text)]
        if text.startswith(_STOP_REFUSED):
            reason = text.removeprefix(_STOP_REFUSED).lstrip(": \n")
            return [RefusedStop(origin, self.time, line_id, reason)]
        follows = name_of(row, "parentUuid") if "parentUuid" in row else None
        typed, prompt_id = _typed(text), name_of(row, "promptId")
        if _is_from_machine(row) or (text.lstrip().startswith(MACHINE_PROMPTS) and not typed):
            return [MachinePrompt(origin, self.time, text.strip(), prompt_id, line_id)]
        # Only a prompt can begin a conversation again from nothing.
        branches = follows or (follows is not None and typed)
        events: list[Event] = [Rewind(origin, self.time, follows or "")] if branches else []
        if typed:
            request = Request(origin, self.time, typed, prompt_id, line_id)
            request.follows = follows
            events = [*self._abandon(origin), *events, request]
        return events


def _is_from_machine(row: dict[str, Any]) -> bool:
    return bool(row.get("isMeta")) or object_of(row, "origin").get("kind", "human") != "human"


def usage_of(counts: dict[str, Any]) -> Usage:
    usage = Usage(
        count_of(counts, "input_tokens"),
        count_of(counts, "cache_creation_input_tokens"),
        count_of(counts, "cache_read_input_tokens"),
        count_of(counts, "output_tokens"),
    )
    hour = count_of(object_of(counts, "cache_creation"), "ephemeral_1h_input_tokens")
    usage.cache_write_hour = min(hour, usage.cache_write)
    return usage


def _usages(message: dict[str, Any]) -> tuple[Usage, list[tuple[str, Usage]]]:
    """A reply's own usage, and that of the rounds before it, such as a question to an advisor."""
    counts = object_of(message, "usage")
    rounds = objects_in(counts.get("iterations"))[-_MAX_ROUNDS:]
    own = [each for each in rounds if each.get("type") == "message"]
    if len(rounds) < 2 or not own:
        return usage_of(counts), []
    others = (each for each in rounds if each is not own[-1])
    model = name_of(message, "model")
    return usage_of(own[-1]), [(name_of(each, "model") or model, usage_of(each)) for each in others]


def _is_usage_limit(row: dict[str, Any]) -> bool:
    if row.get("error") == "rate_limit" or row.get("apiErrorStatus") == 429:
        return True
    text = content_text(object_of(row, "message").get("content")).lower()
    return any(words in text for words in _LIMIT_WORDS)


def _typed(text: str) -> str:
    """The prompt as the person typed it, or nothing if no person did."""
    text = text.strip()
    for _ in range(_MAX_PREAMBLES):
        if not text.startswith(("<system-reminder>", "<ide_")):
            break
        tag = text[1:40].partition(">")[0]
        text = text.partition(f"</{tag}>")[2].lstrip()
    if text.startswith("<command-message>"):  # a custom command; built-in ones start otherwise
        return f"{_between(text, 'command-name')} {_between(text, 'command-args')}".strip()
    if text.startswith("<command-name>/plan<") and _between(text, "command-args").strip():
        return f"/plan {_between(text, 'command-args').strip()}"
    return "" if text.startswith(_NOT_TYPED) else text


def _between(text: str, tag: str) -> str:
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0]
