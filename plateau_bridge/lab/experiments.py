"""Which experiments are on in a project."""

from __future__ import annotations

from dataclasses import dataclass

from plateau_bridge.lab.spending import read_book
from plateau_bridge.ledger.row import CANARY, version_label
from plateau_core.errors import StrPath
from plateau_core.settings.load import load_settings


@dataclass(frozen=True)
class Experiments:
    holdout_rate: float = 0.0
    incumbent: str = ""  # the settings' version
    canary: str = ""  # the canary's, if there is one
    canary_share: float = 0.0
    probes: bool = False
    probe_budget_usd: float = 0.0
    probe_spent_usd: float = 0.0
    probe_trouble: str = ""

    @property
    def running(self) -> list[str]:
        """A few words for each that is on."""
        labels = {
            f"holdout {self.holdout_rate:.0%}": self.holdout_rate,
            f"canary {self.canary_share:.0%}": self.canary_share,
            f"probes ${self.probe_spent_usd:.2f} of ${self.probe_budget_usd:.2f}": self.probes,
        }
        return [label for label, is_on in labels.items() if is_on]


def read_experiments(root: StrPath) -> Experiments:
    settings, trial = load_settings(root, canary=False), load_settings(root, canary=True)
    version = version_label(settings.text("version"))
    if settings.role == "off":
        return Experiments(incumbent=version)
    share = settings.number("lab.canary_share") if trial.role == CANARY else 0.0
    # A canary can turn the holdout on for its own sessions.
    arms = (settings, trial) if share else (settings,)
    book = read_book(root)
    return Experiments(
        holdout_rate=max(arm.number("lab.holdout_rate") for arm in arms),
        incumbent=version,
        canary=version_label(trial.text("version")) if trial.role == CANARY else "",
        canary_share=share,
        probes=settings.flag("lab.shadow_probes"),
        probe_budget_usd=settings.number("lab.probe_budget_usd"),
        probe_spent_usd=book.spent,
        probe_trouble=book.trouble,
    )
