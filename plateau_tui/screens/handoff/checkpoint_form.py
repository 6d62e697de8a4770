"""The checkpoint's form. It opens filled in, and Enter takes it as it stands."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, VerticalScroll
from textual.content import Content
from textual.widgets import Static, TextArea

from plateau_core.checkpoint.decisions import LoggedDecision
from plateau_core.checkpoint.draft import Checkpoint
from plateau_core.checkpoint.files import SAVES_STATE_NOT_CODE
from plateau_core.text import plain
from plateau_tui import look
from plateau_tui.widgets.dialogs.base import Dialog
from plateau_tui.widgets.key_bar import Hint
from plateau_tui.widgets.text import fit, heading, line, text
from plateau_tui.widgets.wrapping import HangingText

# Field -> its label, and what an empty one says.
_ASSERTED = {
    "goal": ("Goal", "what the work is for"),
    "next_action": ("Next action", "what a fresh session does first"),
    "dead_ends": ("Dead ends", "none"),
    "decisions": ("Decisions", "none new; write: X because Y"),
}
_MEASURED = {
    "phase": ("Phase", ""),
    "done": ("Done", "nothing yet"),
    "current": ("Current", "none"),
    "blockers": ("Blockers", "none"),
    "departure": ("Off plan", "no departure"),
}


class CheckpointForm(Dialog[Checkpoint]):
    """One item to a line."""

    DEFAULT_CSS = """
    CheckpointForm .fields { height: auto; padding: 0 1; scrollbar-size-vertical: 1; }
    CheckpointForm .field { height: auto; }
    CheckpointForm .label { width: 13; }
    CheckpointForm .group { margin-top: 1; text-wrap: nowrap; text-overflow: ellipsis; }
    CheckpointForm .field > TextArea {
        width: 1fr; height: auto; max-height: 4; padding: 0 1; scrollbar-size-vertical: 1;
    }
    CheckpointForm.-wide .field > TextArea { max-height: 8; }
    CheckpointForm .field > #goal:disabled { max-height: 1; overflow: hidden hidden; }
    """
    AUTO_FOCUS = "#next_action"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter,ctrl+s", "submit", priority=True),
        Binding("ctrl+j,shift+enter", "new_line", priority=True),
        Binding("escape", "cancel", priority=True),
    ]

    def __init__(
        self,
        title: str,
        checkpoint: Checkpoint,
        notes: Sequence[Content],
        *,
        own_goal: bool,
    ) -> None:
        """Without `own_goal` the goal is the plan's, which a checkpoint never touches."""
        hints = [Hint("enter", "preview", 90), Hint("tab", "next field", 50)]
        super().__init__(title, [*hints, Hint("ctrl+j", "new line", 40)])
        self._checkpoint, self._notes = checkpoint, notes
        self._scroll = VerticalScroll(classes="fields", can_focus=False)
        self._editors = {
            name: _editor(name, _as_text(checkpoint, name), placeholder)
            for name, (_, placeholder) in (_ASSERTED | _MEASURED).items()
        }
        self._editors["goal"].disabled = not own_goal
        self._editors["goal"].soft_wrap = own_goal

    def compose_body(self) -> ComposeResult:
        with self._scroll:
            for note in (*self._notes, line(SAVES_STATE_NOT_CODE, look.MUTED)):
                yield HangingText(note, markup=False)
            yield from self._group("Asserted", "someone's words; nothing checks them", _ASSERTED)
            yield from self._group("Measured", "from the gates and the task's files", _MEASURED)

    def _group(self, title: str, note: str, fields: dict[str, tuple[str, str]]) -> ComposeResult:
        words = text(fit(heading(title), 14), (note, look.MUTED))
        yield Static(words, classes="group", markup=False)
        for name, (label, _) in fields.items():
            caption = Static(line(label, look.STRONG), classes="label", markup=False)
            yield Horizontal(caption, self._editors[name], classes="field")

    def on_mount(self) -> None:
        editor = self._editors["next_action"]
        editor.move_cursor((0, len(editor.document.get_line(0))))

    def on_resize(self, event: events.Resize) -> None:
        self._scroll.styles.max_height = max(event.size.height - 4, 1)

    def action_new_line(self) -> None:
        if isinstance(self.focused, TextArea):
            self.focused.insert("\n")

    def action_submit(self) -> None:
        def items(name: str) -> tuple[str, ...]:
            return tuple(filter(None, map(str.strip, self._editors[name].text.split("\n"))))

        drafted = {decision.text: decision for decision in self._checkpoint.decisions}
        filled = replace(
            self._checkpoint,
            goal=" ".join(items("goal")),
            phase=" ".join(items("phase")),
            next_action=items("next_action"),
            done=items("done"),
            current=items("current"),
            blockers=items("blockers"),
            departure=items("departure"),
            dead_ends=items("dead_ends"),
            decisions=tuple(drafted.get(w, LoggedDecision(w, "human")) for w in items("decisions")),
        )
        self.answer(filled)


def _as_text(checkpoint: Checkpoint, name: str) -> str:
    if name == "decisions":
        return "\n".join(decision.text for decision in checkpoint.decisions)
    value = getattr(checkpoint, name)
    return value if isinstance(value, str) else "\n".join(value)


def _editor(name: str, value: str, placeholder: str) -> TextArea:
    editor = TextArea(
        plain(value), id=name, compact=True, highlight_cursor_line=False, placeholder=placeholder
    )
    editor.cursor_blink = False
    return editor
