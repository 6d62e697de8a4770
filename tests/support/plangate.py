"""PlanGate task folders, made up in the shapes that real ones have."""

import hashlib
import json

PLAN = """\
# EXECUTION PLAN — TASK-0042

## Goal
注文を CSV に書き出せるようにする。

## Constraints / Non-goals
### Constraints
- 依存を増やさない
### Non-goals
- Excel 形式

## Files / Components to Touch
- `export.py`

## Testing Strategy
- `python -m unittest`

## Mode判定
**モード**: standard
"""
REQUIREMENTS = """\
# PBI INPUT

### Out of scope
- 取り込み

## 受入基準
- AC1: カンマを含む値は引用符で囲む
"""
TODO = """\
# TODO

## 🤖 Agent
- [x] T-1: 設計を読む [Owner: agent]
- [ ] 🚩 **T-2**: 書き出しを実装する [Owner: agent] [depends_on: T-1]
- [ ] T-3: テストを足す

## 👤 Human
- [ ] C-4: レビュー
"""
STUB_INDEX = """\
# TASK-0042 INDEX

> 生成日: 2026-01-02
> フェーズ: A

## ファイル一覧

| ファイル | フェーズ |
| --- | --- |
| plan.md | - |
"""
STUB_STATE = """\
# TASK-0042 現在状態

> 更新日: 2026-01-02
> フェーズ: A — 要件を書いている

## 中断地点

要件の途中。

## 次のアクション

1. 要件を埋める

## 参照

- 担当: 山田
"""


def write_task(project, task_id="TASK-0042", approved=True, **files):
    """Keywords replace files (`current_state=`, `INDEX=`); None leaves one out."""
    texts = {
        "plan": PLAN,
        "pbi_input": REQUIREMENTS,
        "todo": TODO,
        "test_cases": "# テストケース\n\n- TC-1: カンマ\n",
        "INDEX": STUB_INDEX,
        "current_state": STUB_STATE,
        **files,
    }
    folder = project.root / "docs/working" / task_id
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in texts.items():
        if text is not None:
            project.write(folder / f"{name.replace('_', '-')}.md", text)
    if approved:
        write_c3(folder)
    return folder


def write_c3(folder, **changes):
    record = {
        "task_id": folder.name,
        "phase": "C-3",
        "c3_status": "APPROVED",
        "approved_by": "yamada",
        "approved_at": "2026-01-03T00:00:00Z",
        "plan_hash": "sha256:" + hashlib.sha256((folder / "plan.md").read_bytes()).hexdigest(),
        **changes,
    }
    path = folder / "approvals/c3.json"
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps({key: value for key, value in record.items() if value is not None}))
    return path


PHASE_SPELLINGS = [
    "> フェーズ: exec",
    "> フェーズ：exec",
    "> 更新: 2026-01-02 / フェーズ: exec",
    "## フェーズ: exec",
    "## 現在のフェーズ\n\n✅ **exec**\n\n> 補足",
    "## 現在フェーズ（いま）\nexec",
    "フェーズ: exec",
    "**フェーズ**: exec",
    "**Phase:** exec",
    "- **Phase**: exec",
    "## 基本情報\n\n| 項目 | 値 |\n|---|---|\n| Phase | **exec** |",
    "```yaml\nphase: exec\n```",
    '```yaml\nstatus: "exec"\n```',
]
