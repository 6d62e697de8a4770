"""A run's folder: making it, holding it, and asking its driver to pause or stop."""

from __future__ import annotations

import fcntl
import itertools
import os
import re
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Literal

from plateau_core.agency.model import Budget, RunSpec, RunState
from plateau_core.clock import iso_time
from plateau_core.errors import NewerFormat, PlateauError, StrPath, from_os_error
from plateau_core.files import (
    FileLock,
    LockBusy,
    open_regular,
    read_json,
    read_text,
    remove,
    write_atomic,
    write_json,
)
from plateau_core.loose import as_mapping, as_text
from plateau_core.root import writable_path

RUNS = "qa-artifacts/orch"
DRIVER_LOCK = "driver.lock"
FORMAT = 1
Request = Literal["pause", "stop"]

_RUN_ID = re.compile(r"\w[\w.-]{0,79}", re.ASCII)


@dataclass(frozen=True)
class RunFolder:
    path: Path

    def __post_init__(self) -> None:
        object.__setattr__(self, "path", Path(self.path))  # a caller may give a `str`

    @classmethod
    def create(cls, root: StrPath, spec: RunSpec | None = None, run_id: str = "") -> RunFolder:
        """A new run under `root`, named for the local time unless `run_id` is given."""
        stamp = time.strftime("%Y%m%dT%H%M%S")
        names = (stamp if count == 1 else f"{stamp}-{count}" for count in itertools.count(1))
        for name in [_checked(run_id)] if run_id else names:
            run = cls(Path(writable_path(root, RUNS, name)))
            try:
                run.path.mkdir()
            except FileExistsError:
                continue
            except OSError as error:
                raise from_os_error(error) from error
            write_atomic(run.writable(".gitignore"), "*\n")
            run.write_spec(spec or RunSpec())
            return run
        fix = "continue it with --resume, or choose another id"
        raise PlateauError("this run exists", file=Path(root, RUNS, run_id), fix=fix)

    @classmethod
    def open(cls, root: StrPath, name: StrPath) -> RunFolder:
        """One of our runs, by its id, its folder or a file in it."""
        root, given, name = Path(root), Path(name), str(name)
        path = root / RUNS / name if _RUN_ID.fullmatch(name) and not given.is_file() else given
        folder = (path.parent if path.is_file() else path).resolve()
        if folder.parent != (root / RUNS).resolve() or cls(folder).read_spec() is None:
            raise PlateauError(f"not a run that plateau started in {root}", file=path)
        return cls(Path(writable_path(root, RUNS, folder.name)))

    @property
    def id(self) -> str:
        return self.path.name

    @property
    def alive(self) -> bool:
        return is_locked(self.path / DRIVER_LOCK)

    @property
    def last_driver(self) -> object:
        """The process id that last wrote the run's state."""
        return as_mapping(read_json(self.path / "state.json")).get("pid")

    def writable(self, *parts: str) -> Path:
        return Path(writable_path(self.path, *parts))

    def read_spec(self) -> RunSpec | None:
        path = self.path / "run.json"
        stored = read_json(path)
        if not isinstance(stored, dict) or "plateau_run" not in stored:
            return None
        if stored["plateau_run"] != FORMAT:
            raise NewerFormat(path, stored["plateau_run"])
        try:
            budget = Budget(
                **{field.name: stored["budget"][field.name] for field in fields(Budget)}
            )
            kind, model, options = (
                str(stored["kind"]),
                str(stored["model"]),
                dict(stored["options"]),
            )
            jobs, stub = int(stored["jobs"]), bool(stored["stub"])
            host, command = as_text(stored.get("host")), as_text(stored.get("command"))
            return RunSpec(kind, budget, jobs, stub, model, options, host, command)
        except (KeyError, TypeError, ValueError, OverflowError, PlateauError) as error:
            raise PlateauError(f"damaged ({error})", file=path, fix="start a new run") from error

    def spec(self) -> RunSpec:
        spec = self.read_spec()
        if spec is None:
            raise PlateauError("not a run that plateau started", file=self.path)
        return spec

    def write_spec(self, spec: RunSpec) -> None:
        write_json(self.writable("run.json"), {"plateau_run": FORMAT, **asdict(spec)})

    def write_state(self, state: RunState, detail: str, cost_usd: float) -> None:
        stored = {"state": state.value, "detail": detail, "cost_usd": round(cost_usd, 6)}
        write_json(self.writable("state.json"), stored | {"pid": os.getpid(), "ts": iso_time()})

    @contextmanager
    def driving(self) -> Iterator[None]:
        """Be this run's only driver. The kernel lets go for us if we are killed."""
        with held(self.writable(DRIVER_LOCK), f"another driver is running {self.id}"):
            try:
                remove(self.path / "request")
                yield
            finally:
                remove(self.path / "request")

    def ask(self, request: Request) -> None:
        """`pause` lets the steps under way finish; `stop` ends their workers now."""
        if not self.alive:
            raise PlateauError(f"{self.id} is not running")
        write_atomic(self.writable("request"), request)

    def request(self) -> str:
        return (read_text(self.path / "request") or "").strip()


@contextmanager
def held(lock: Path, refusal: str) -> Iterator[None]:
    with ExitStack() as stack:
        try:
            stack.enter_context(FileLock(lock, timeout=0.5))  # outlasts a look by `is_locked`
        except LockBusy:
            raise PlateauError(refusal, fix="pause or stop it first") from None
        yield


def is_locked(path: Path) -> bool:
    try:
        file = open_regular(path)
        if file is not None:
            with file:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except (PlateauError, OSError):
        return False
    return False


def _checked(run_id: str) -> str:
    if not _RUN_ID.fullmatch(run_id):
        fix = "use up to 80 letters, digits, dots and dashes"
        raise PlateauError(f"{run_id!r} cannot name a run", fix=fix)
    return run_id
