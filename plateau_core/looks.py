"""Sharing one look at a project's files among the parts of one job. On the hook path.

A look costs a stat a file. A job that writes no content itself needs another only once it has run
a program, or once the first is old.
"""

from __future__ import annotations

from _thread import get_ident

_jobs: dict[int, object] = {}  # by thread


class OneLook:
    """`with OneLook():` around such a job."""

    def __enter__(self) -> None:
        self._is_outermost = get_ident() not in _jobs
        _jobs.setdefault(get_ident(), object())

    def __exit__(self, *_: object) -> None:
        if self._is_outermost:
            del _jobs[get_ident()]


def present_look() -> object | None:
    """The same for as long as one look will do. None outside a job."""
    job = _jobs.get(get_ident())
    return job and (job, _Programs.ended)


def look_again() -> None:
    _Programs.ended = object()


class _Programs:
    ended = object()
