"""Plateau as a library: carry a small signal, and believe only what measures true now.

The names in `__all__` are the public API (docs/library.md). Every module behind them is internal.
They load on first use, because hooks import this package on every tool call.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plateau_core.agency.folder import RunFolder
    from plateau_core.agency.job import Job, Step
    from plateau_core.agency.loop import Controls, Report, serve_forever
    from plateau_core.agency.model import Budget, Item, Outcome, RunSpec, Verdict
    from plateau_core.agency.policy import Standing, should_continue
    from plateau_core.agency.worker import Assignment, Fault, Reply, Worker
    from plateau_core.errors import PlateauError
    from plateau_core.metrics import Arm, Comparison, compare_arms, slope, steps_until
    from plateau_core.seals import SealCheck, check_seal, seal
    from plateau_core.signal.bound import Carried, Evicted, carry
    from plateau_core.signal.gate import GateResult, Grounded, Rejection, gate, ground, inflate
    from plateau_core.signal.measure import measure
    from plateau_core.signal.model import Fact, Measurement, Signal, emit
    from plateau_core.signal.render import render_signal

__all__ = [
    "Arm",
    "Assignment",
    "Budget",
    "Carried",
    "Comparison",
    "Controls",
    "Evicted",
    "Fact",
    "Fault",
    "GateResult",
    "Grounded",
    "Item",
    "Job",
    "Measurement",
    "Outcome",
    "PlateauError",
    "Rejection",
    "Reply",
    "Report",
    "RunFolder",
    "RunSpec",
    "SealCheck",
    "Signal",
    "Standing",
    "Step",
    "Verdict",
    "Worker",
    "carry",
    "check_seal",
    "compare_arms",
    "emit",
    "gate",
    "ground",
    "inflate",
    "measure",
    "render_signal",
    "seal",
    "serve_forever",
    "should_continue",
    "slope",
    "steps_until",
]

_MODULES = (
    "errors",
    "metrics",
    "seals",
    "signal.bound",
    "signal.gate",
    "signal.measure",
    "signal.model",
    "signal.render",
    "agency.worker",
    "agency.model",
    "agency.policy",
    "agency.folder",
    "agency.job",
    "agency.loop",
)

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        from importlib import import_module

        for module in _MODULES if name in __all__ else ():
            if (found := getattr(import_module(f"{__name__}.{module}"), name, None)) is not None:
                globals()[name] = found
                return found
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
