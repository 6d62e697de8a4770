"""Proposals from a model: one call with no tools, which is shown aggregates only."""

from __future__ import annotations

import json
from contextlib import suppress
from dataclasses import asdict

from plateau_bridge.hosts.registry import DEFAULT_HOST
from plateau_bridge.lab.propose import MOST_PROPOSALS, TUNABLE, Advice, Proposal
from plateau_bridge.lab.report import LabReport
from plateau_core.errors import PlateauError
from plateau_core.files import parse_json
from plateau_core.loose import as_list, as_mapping, as_text
from plateau_core.redact import mask_personal, redact
from plateau_core.settings.load import Settings
from plateau_core.settings.schema import KEYS
from plateau_core.text import clip, counted

_MOST_USD = 1.0
_SECONDS = 300
_ROLE = (
    "You tune an index of earlier work that a coding agent is given after its context is compacted."
    f" From the report, propose at most {MOST_PROPOSALS} experiments, each changing one of the"
    " listed settings. Propose none if the data is too thin. Reply with only a JSON array of"
    " objects with the keys name, observation, key, value, bet and cost."
)


def propose_by_model(report: LabReport, settings: Settings) -> Advice:
    if not report.totals.sessions:
        return Advice("model", "Not enough data: there are no sessions, so no model was asked.")
    figures = asdict(report)
    del figures["experiments"]["probe_trouble"]  # the only free text in it
    tunable = {key: {"value": settings.value(key), "means": KEYS[key].meaning} for key in TUNABLE}
    prompt = f"Report:\n{json.dumps(figures)}\n\nSettings:\n{json.dumps(tunable)}"
    result = DEFAULT_HOST.launching.ask(prompt, _ROLE, _MOST_USD, _SECONDS)
    if result.fault:
        raise PlateauError(f"the model gave no answer ({result.detail})")
    offered = _array_in(result.text)
    usable = [proposal for item in offered if (proposal := _proposal(item, settings))]
    basis = f"A model read the report's aggregates, for ${result.cost_usd:.2f}."
    if dropped := len(offered) - len(usable):
        basis += f" Left out {counted(dropped, 'suggestion')} with no valid change to a setting."
    caveat = "These are the model's words; nothing has been measured." if usable else ""
    return Advice("model", basis, tuple(usable[:MOST_PROPOSALS]), caveat)


def _array_in(reply: str) -> list[object]:
    with suppress(PlateauError):
        return as_list(parse_json(reply[reply.find("[") : reply.rfind("]") + 1]))
    raise PlateauError("the model's reply was not a list of proposals", fix="try again")


def _proposal(item: object, settings: Settings) -> Proposal | None:
    fields = as_mapping(item)
    key, value = as_text(fields.get("key")), fields.get("value", "")
    if key not in TUNABLE or KEYS[key].fault(value):
        return None
    if (value := KEYS[key].effective(value)) == settings.value(key):
        return None

    def words(name: str) -> str:
        return clip(mask_personal(redact(as_text(fields.get(name)))), 400)

    name = words("name") or key
    return Proposal(name, words("observation"), key, value, words("bet"), words("cost"))
