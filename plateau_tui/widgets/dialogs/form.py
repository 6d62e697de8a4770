"""A few fields to fill in."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.content import Content
from textual.geometry import Size
from textual.widget import Widget
from textual.widgets import Input, Static, TextArea

from plateau_core.text import one_line, plain
from plateau_tui import look
from plateau_tui.widgets.dialogs.base import Dialog
from plateau_tui.widgets.key_bar import Hint
from plateau_tui.widgets.text import dotted, error_line, line, lines, text


@dataclass(frozen=True)
class Field:
    name: str
    label: str
    value: str = ""
    note: str = ""
    """A few muted words after the label."""
    placeholder: str = ""
    required: bool = False
    multiline: bool = False
    choices: Sequence[str] = ()
    check: Callable[[str], str] | None = None
    """What is wrong with a value, or an empty string."""

    def fault(self, value: str) -> str:
        if not value:
            return f"Fill in “{self.label}”" if self.required else ""
        return self.check(value) if self.check else ""


class Choice(Widget, can_focus=True):
    """One of a few words. The arrows, the space bar and a click change it."""

    DEFAULT_CSS = """
    Choice { height: auto; background: $panel; }
    Choice:focus { background: $cursor; }
    """
    ALLOW_SELECT = False
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("right,l,space", "step(1)"),
        Binding("left,h", "step(-1)"),
    ]

    def __init__(self, choices: Sequence[str], value: str) -> None:
        super().__init__()
        self._choices = choices
        self.value = value if value in choices else choices[0]

    def render(self) -> Content:
        return self._drawn_within(self.size.width)

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return self._drawn_within(width).plain.count("\n") + 1

    def _drawn_within(self, width: int) -> Content:
        """A row ends between two choices, never between a choice and its mark."""
        rows: list[Content] = []
        for choice in map(self._drawn, self._choices):
            if rows and rows[-1].cell_length + 2 + choice.cell_length <= width:
                rows[-1] = text(rows[-1], "  ", choice)
            else:
                rows.append(choice)
        return lines(rows)

    def _drawn(self, choice: str) -> Content:
        glyph, tone = ("●", look.KEY) if choice == self.value else ("○", look.MUTED)
        return line(f"{glyph} {choice}", tone)

    def action_step(self, step: int) -> None:
        self.value = self._choices[(self._choices.index(self.value) + step) % len(self._choices)]
        self.refresh()

    def on_click(self) -> None:
        self.action_step(1)


class Form(Dialog[dict[str, str]]):
    """It answers with each field's name and stripped value. Enter moves on, and submits last."""

    DEFAULT_CSS = """
    Form .fields { height: auto; padding: 0 1; scrollbar-size-vertical: 1; }
    Form .label { margin-top: 1; }
    Form .label:first-child { margin-top: 0; }
    Form .fields > Input, Form .fields > TextArea, Form .fields > Choice { padding: 0 1; }
    Form .fields > TextArea { height: auto; min-height: 2; max-height: 8; }
    Form .fault { display: none; padding: 0 1; }
    """
    AUTO_FOCUS = "Input, TextArea, Choice"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+s", "submit", priority=True),
        Binding("enter", "advance"),
        Binding("down", "app.focus_next"),
        Binding("up", "app.focus_previous"),
    ]

    def __init__(
        self,
        title: str,
        fields: Sequence[Field],
        *,
        intro: Content | None = None,
        verb: str = "save",
    ) -> None:
        several = len(fields) > 1 or fields[0].multiline
        hints = [Hint("ctrl+s", verb, 90), Hint("tab", "next field", 20)]
        super().__init__(title, hints if several else [Hint("enter", verb, 90)])
        self._fields, self._intro = fields, intro
        self._editors = [_editor_for(field) for field in fields]
        self._scroll = VerticalScroll(classes="fields", can_focus=False)
        self._fault = Static(classes="fault", markup=False)

    def compose_body(self) -> ComposeResult:
        with self._scroll:
            if self._intro:
                yield Static(self._intro, markup=False)
            for field, editor in zip(self._fields, self._editors, strict=True):
                label = dotted(line(field.label, look.STRONG), line(field.note, look.MUTED))
                yield Static(label, classes="label", markup=False)
                yield editor
        yield self._fault

    def on_resize(self, event: events.Resize) -> None:
        self._scroll.styles.max_height = max(event.size.height - 5, 1)

    def on_input_submitted(self) -> None:
        self.action_advance()

    def action_advance(self) -> None:
        if self.focused is self._editors[-1]:
            self.action_submit()
        else:
            self.focus_next()

    def action_submit(self) -> None:
        values = {}
        for field, editor in zip(self._fields, self._editors, strict=True):
            value = (editor.text if isinstance(editor, TextArea) else editor.value).strip()
            if fault := field.fault(value):
                self._fault.update(error_line(fault))
                self._fault.display = True
                self.set_focus(editor)
                return
            values[field.name] = value
        self.answer(values)


def _editor_for(field: Field) -> Input | TextArea | Choice:
    if field.choices:
        return Choice(field.choices, field.value)
    placeholder = one_line(field.placeholder)
    editor: Input | TextArea
    if field.multiline:
        editor = TextArea(
            plain(field.value), compact=True, highlight_cursor_line=False, placeholder=placeholder
        )
    else:
        editor = Input(one_line(field.value), placeholder, compact=True, select_on_focus=False)
    editor.cursor_blink = False
    return editor
