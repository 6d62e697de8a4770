"""What one worker has said, done and spent so far, in no host's words."""

from __future__ import annotations

import json
import time

from plateau_bridge.hosts.faults import fault_of, reset_time
from plateau_bridge.model.events import Usage
from plateau_bridge.model.prices import cost_at, usage_cost
from plateau_core.agency.worker import Fault
from plateau_core.text import estimate_tokens

# Dollars for a million tokens of a model with no known price: a dear model's, so a budget holds.
ASSUMED_INPUT_USD, ASSUMED_OUTPUT_USD = 5, 25
_ASSUMED_RATES = tuple(
    usd / 1e6 for usd in (*[ASSUMED_INPUT_USD] * 3, ASSUMED_INPUT_USD / 10, ASSUMED_OUTPUT_USD)
)
_HOST_PROMPT_TOKENS = 10_000  # a host's own instructions and tools, roughly
_MAX_RESULT_TOKENS = 10_000  # hosts cut a tool's output before the model sees it


class WorkerLog:
    """A host's worker tells it each event.

    Some hosts report tokens only at the end, and a worker that is stopped never gets there. So
    each request is charged by the size of its text until `spent` gives the real figures.
    """

    def __init__(self, prompt: str, model: str = "") -> None:
        self.model = model  # set it when the host names one
        self.text = ""  # all that it said after its last call
        self.calls = 0
        self.denied: list[str] = []
        self.lines: list[str] = []
        self.fault: Fault | None = None
        self.detail = ""
        self.resets_at: float | None = None
        self._reported, self._reported_usd = Usage(0, 0, 0, 0), 0.0
        self._cached, self._unsent = 0, _HOST_PROMPT_TOKENS + estimate_tokens(prompt)
        self._guessed, self._guessed_requests = Usage(0, 0, 0, 0), 0

    def said(self, text: str, more: bool = False) -> None:
        """A whole message, or with `more` the next piece of one."""
        self._write(text)
        if more and self.text:
            self.text += text
            self.lines[-1] += text
        else:
            self.text = text
            self.lines.append(f"assistant: {text}")

    def called(self, tool: str, arguments: object = None) -> None:
        line = f"tool call: {tool} {json.dumps(arguments)}"
        self._write(line)
        self.calls, self.text = self.calls + 1, ""
        self.lines.append(line)

    def returned(self, output: str) -> None:
        self._unsent += min(estimate_tokens(output), _MAX_RESULT_TOKENS)
        self.text = ""
        self.lines.append(f"tool result: {output}")

    def refused(self, tool: str) -> None:
        self.denied.append(tool)

    def spent(self, usage: Usage, usd: float = 0.0, model: str = "") -> None:
        """The real tokens since the last report, and their cost if the host knows it."""
        requests = max(self._guessed_requests, 1)
        self._reported_usd += usd or self._price(usage, model or self.model, requests)
        self._reported = _added(self._reported, usage)
        if usage.context or usd:  # a gateway that counts nothing does not make the work free
            self.settle()

    def settle(self) -> None:
        """What has been reported is all that was spent so far."""
        self._guessed, self._guessed_requests = Usage(0, 0, 0, 0), 0

    def failed(
        self,
        message: str,
        status: float = 0,
        fault: Fault | None = None,
        resets_at: float | None = None,
    ) -> None:
        """The error that ends the call. Its kind and reset are read from it unless given."""
        self.fault, self.detail = fault or fault_of(message, status), message
        if self.fault is Fault.USAGE_LIMIT:
            self.resets_at = resets_at or reset_time(message, time.time())

    @property
    def usage(self) -> Usage:
        return _added(self._reported, self._guessed)

    @property
    def cost_usd(self) -> float:
        if not self._guessed_requests:
            return self._reported_usd
        return self._reported_usd + self._price(self._guessed, self.model, self._guessed_requests)

    def _write(self, text: str) -> None:
        """The first thing that the model writes after new input shows that a request was made."""
        output = estimate_tokens(text)
        request = Usage(self._unsent, 0, self._cached if self._unsent else 0, output)
        self._guessed = _added(self._guessed, request)
        self._guessed_requests += bool(self._unsent)
        self._cached, self._unsent = self._cached + self._unsent + output, 0

    def _price(self, usage: Usage, model: str, requests: int) -> float:
        # A host may put the provider first, as in `openai/gpt-5`.
        listed = usage_cost(usage, model.rpartition("/")[2], time.time(), requests)
        return listed or cost_at(_ASSUMED_RATES, usage)


def _added(one: Usage, other: Usage) -> Usage:
    return Usage(
        one.fresh + other.fresh,
        one.cache_write + other.cache_write,
        one.cache_read + other.cache_read,
        one.output + other.output,
    )
