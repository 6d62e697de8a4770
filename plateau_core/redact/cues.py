"""Which of many short strings an ASCII text holds. On the hook path."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from ahocorasick_rs import AhoCorasick

# About as many characters as can be searched cue by cue in the time that the library takes to load.
_WORTH_LOADING = 200_000
_CHARS_A_SEARCH = 100  # beginning a search takes as long as going through so many


class Cues:
    """A hook looks for each in turn. A process with much to read finds them all in one pass."""

    def __init__(self, cues: Iterable[str]) -> None:
        self._cues = list(dict.fromkeys(cues))
        self._searched = 0
        self._automaton: AhoCorasick | None = None

    def found_in(self, text: str) -> set[str]:
        if self._automaton is None:
            self._searched += _CHARS_A_SEARCH + len(text)
            if self._searched < _WORTH_LOADING:
                return set(filter(text.__contains__, self._cues))
            from ahocorasick_rs import AhoCorasick, Implementation

            self._automaton = AhoCorasick(self._cues, implementation=Implementation.DFA)
        return set(self._automaton.find_matches_as_strings(text, overlapping=True))
