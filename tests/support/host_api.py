"""A scripted Messages API on loopback, which keeps every request that it is sent."""

import itertools
import json
import threading
from collections import deque
from dataclasses import dataclass, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_SUMMARY_CUE = "create a detailed summary of"
_serial = itertools.count(1)


@dataclass(frozen=True)
class Turn:
    """One reply of the scripted model."""

    text: str = ""
    calls: tuple = ()  # of (tool, input)
    thinking: str = ""
    tokens: int = 12_000  # the context size that it reports
    status: int = 200

    def with_(self, **fields):
        return replace(self, **fields)


def say(text, **fields):
    return Turn(text, **fields)


def call(tool, text="", **tool_input):
    return Turn(text, ((tool, tool_input),))


def bash(command, text=""):
    return call("Bash", text, command=command)


@dataclass(frozen=True)
class Request:
    body: dict
    route: str  # "main", "summary", "side", or the cue of the script that answered

    @property
    def text(self):
        """Every string in the request: the host moves hook output about, so search them all."""
        return "\n".join(_strings(self.body))

    @property
    def news(self):
        """What the model was sent since it last spoke."""
        messages = reversed(self.body["messages"])
        since = itertools.takewhile(lambda message: message["role"] != "assistant", messages)
        return "\n".join(_strings(list(since)[::-1]))


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


class ScriptedApi:
    """A script's item is a `Turn`, or a function from the `Request` to one."""

    def __init__(self):
        self.requests = []
        self.summary = "The work so far, summarised by a script."
        self._scripts = {"main": deque()}
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.api = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def script(self, *turns, cue="main"):
        """Queue replies: for the main agent, or for whoever has `cue` in its first message."""
        self._scripts.setdefault(cue, deque()).extend(turns)

    def unplayed(self, cue="main"):
        return len(self._scripts[cue])

    def answer(self, body):
        request = Request(body, self._route(body))
        self.requests.append(request)
        if request.route == "summary":
            return say(f"<summary>{self.summary}</summary>")
        script = self._scripts.get(request.route)
        turn = script.popleft() if script else say("The script has ended.")
        return turn(request) if callable(turn) else turn

    def _route(self, body):
        if _SUMMARY_CUE in Request(body, "").news:
            return "summary"
        opening = "\n".join(_strings(body["messages"][:1]))
        cues = [cue for cue in self._scripts if cue != "main" and cue in opening]
        return cues[0] if cues else "main" if body.get("tools") else "side"

    def close(self):
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path.partition("?")[0] != "/v1/messages":
            return self.send_error(404)
        turn = self.server.api.answer(body)
        if turn.status != 200:
            error = {"type": "error", "error": {"type": "api_error", "message": turn.text}}
            return self._send(turn.status, "application/json", json.dumps(error))
        events = _stream(turn, body["model"])
        lines = [f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events]
        return self._send(200, "text/event-stream", "".join(lines))

    def _send(self, status, kind, text):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


def _stream(turn, model):
    message = {"id": f"msg_{next(_serial):08}", "type": "message", "role": "assistant"}
    usage = {"input_tokens": turn.tokens, "output_tokens": 1}
    message |= {"model": model, "content": [], "stop_reason": None, "usage": usage}
    yield {"type": "message_start", "message": message}
    for index, (block, *deltas) in enumerate(_blocks(turn)):
        yield {"type": "content_block_start", "index": index, "content_block": block}
        for delta in deltas:
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    ending = {"stop_reason": "tool_use" if turn.calls else "end_turn"}
    yield {"type": "message_delta", "delta": ending, "usage": {"output_tokens": 40}}
    yield {"type": "message_stop"}


def _blocks(turn):
    if turn.thinking:
        yield (
            {"type": "thinking", "thinking": "", "signature": ""},
            {"type": "thinking_delta", "thinking": turn.thinking},
            {"type": "signature_delta", "signature": "scripted"},
        )
    if turn.text:
        yield {"type": "text", "text": ""}, {"type": "text_delta", "text": turn.text}
    for tool, tool_input in turn.calls:
        yield (
            {"type": "tool_use", "id": f"toolu_{next(_serial):08}", "name": tool, "input": {}},
            {"type": "input_json_delta", "partial_json": json.dumps(tool_input)},
        )
