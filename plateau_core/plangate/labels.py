"""The fields of INDEX.md and current-state.md, and every spelling met in real folders."""

from __future__ import annotations

from enum import Enum

from plateau_core.plangate.markdown import label_key


class PositionField(Enum):
    """The value is the English label, PlanGate's own, then other spellings that are read."""

    UPDATED = ("Updated", "更新", "更新日", "更新日時", "最終更新", "updated_at", "Last updated")
    MEASURED = ("Measured", "計測")
    PHASE = ("Phase", "フェーズ", "現在のフェーズ", "現在フェーズ", "Current phase")
    MODE = ("Mode", "モード", "Mode 判定", "最終判定")
    SUMMARY = ("Summary", "チケット概要", "概要", "Title", "タイトル")
    PROGRESS = ("Progress", "進捗")
    DONE = (
        *("Done", "直近の完了タスク", "完了済", "完了", "完了済み", "完了済み作業"),
        *("完了済みタスク", "直近の作業", "Completed"),
    )
    CURRENT = ("Current work", "現在のタスク", "中断地点", "現在地", "今どこにいるか", "今ここ")
    BLOCKERS = ("Blockers", "ブロッカー", "Blocker")
    NEXT = (
        *("Next action", "次のアクション", "ネクストアクション", "次に行うこと", "次"),
        *("Next actions", "Next", "Next steps", "Next step"),
    )
    REMAINING = ("Remaining", "残タスク", "残")
    DEPARTURE = ("Departure from the plan", "計画からの乖離")
    DEAD_ENDS = ("Dead ends", "行き止まり")
    GAPS = ("Missing or stale state", "未修復の状態")

    @property
    def english(self) -> str:
        return str(self.value[0])

    @property
    def japanese(self) -> str:
        return str(self.value[1])


_BY_KEY = {label_key(label): field for field in PositionField for label in field.value}
# Sections whose lines and table rows describe the task itself.
_ABOUT_THE_TASK = frozenset(
    map(label_key, ("基本情報", "チケット概要", "チケット情報", "メタ情報", "概要", "全体構成"))
)


def field_named(label: str) -> PositionField | None:
    return _BY_KEY.get(label_key(label))


def is_about_the_task(heading: str) -> bool:
    return label_key(heading) in _ABOUT_THE_TASK
