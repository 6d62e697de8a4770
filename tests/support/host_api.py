"""A scripted model on loopback, which keeps every request that it is sent."""

import itertools
import json
import threading
from collections import deque
from dataclasses import dataclass, field, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_SUMMARY_CUE = "create a detailed summary of"
serial = itertools.count(1)


@dataclass(frozen=True)
class Turn:
    """One reply of the scripted model."""

    text: str = ""
    calls: tuple = ()  # of (tool, input)
    thinking: str = ""
    tokens: int = 12_000  # the context size that it reports
    status: int = 200
    error: dict = field(default_factory=dict)  # more fields for the body of a failure
    headers: dict = field(default_factory=dict)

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
    news: str  # what the model was sent since it last spoke
    path: str

    @property
    def text(self):
        """Every string in the request: the host moves hook output about, so search them all."""
        return text_in(self.body)


def text_in(value):
    return "\n".join(_strings(value))


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


def event_stream(events):
    """A reply of server-sent events. An item that is text goes as it is."""
    lines = []
    for event in events:
        name = f"event: {event['type']}\n" if isinstance(event, dict) and "type" in event else ""
        lines.append(f"{name}data: {event if isinstance(event, str) else json.dumps(event)}\n\n")
    return "text/event-stream", "".join(lines)


class ScriptedApi:
    """A script's item is a `Turn`, or a function from the `Request` to one.

    Each wire format is a subclass that fills in the methods at the end.
    """

    def __init__(self):
        self.requests = []
        self.summary = "The work so far, summarised by a script."
        self._scripts = {"main": deque()}
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.api = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def script(self, *turns, cue="main"):
        """Queue replies: for the main agent, or for whoever has `cue` in its opening."""
        self._scripts.setdefault(cue, deque()).extend(turns)

    def unplayed(self, cue="main"):
        return len(self._scripts[cue])

    def receive(self, path, body):
        messages = reversed(self.messages(body))
        since = list(itertools.takewhile(lambda each: not self.is_models(each), messages))
        request = Request(body, "", text_in(since[::-1]), path)
        request = replace(request, route=self._route(request))
        self.requests.append(request)
        return request

    def answer(self, request):
        if request.route == "summary":
            return self.summarise(request)
        script = self._scripts.get(request.route)
        turn = script.popleft() if script else say("The script has ended.")
        return turn(request) if callable(turn) else turn

    def _route(self, request):
        errand, opening = self.errand(request), self.opening(request.body)
        cues = [cue for cue in self._scripts if cue != "main" and cue in opening]
        return errand if errand == "summary" or not cues else cues[0]

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def serves(self, path):
        raise NotImplementedError

    def messages(self, body):
        return body["messages"]

    def is_models(self, message):
        return message["role"] == "assistant"

    def opening(self, body):
        """The text in which a cue is looked for."""
        return text_in(self.messages(body)[:1])

    def errand(self, request):
        """One of "main", "summary" and "side"."""
        raise NotImplementedError

    def summarise(self, request):
        return say(self.summary)

    def render(self, turn, request):
        """The content type and the text of a reply."""
        raise NotImplementedError

    def failure(self, turn):
        return {"error": {"message": turn.text, **turn.error}}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        api, path = self.server.api, self.path.partition("?")[0]
        data = self.rfile.read(int(self.headers["Content-Length"]))
        if not api.serves(path):
            return self.send_error(404)
        request = api.receive(path, json.loads(data))
        turn = api.answer(request)
        if turn.status != 200:
            return self._send(turn, "application/json", json.dumps(api.failure(turn)))
        return self._send(turn, *api.render(turn, request))

    def _send(self, turn, kind, text):
        self.send_response(turn.status)
        headers = {"Content-Type": kind, "Content-Length": len(text.encode()), **turn.headers}
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


class MessagesApi(ScriptedApi):
    def serves(self, path):
        return path == "/v1/messages"

    def errand(self, request):
        if _SUMMARY_CUE in request.news:
            return "summary"
        return "main" if request.body.get("tools") else "side"

    def summarise(self, request):
        return say(f"<summary>{self.summary}</summary>")

    def render(self, turn, request):
        return event_stream(_stream(turn, request.body["model"]))

    def failure(self, turn):
        return {"type": "error", "error": {"type": "api_error", "message": turn.text, **turn.error}}


def _stream(turn, model):
    message = {"id": f"msg_{next(serial):08}", "type": "message", "role": "assistant"}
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
            {"type": "tool_use", "id": f"toolu_{next(serial):08}", "name": tool, "input": {}},
            {"type": "input_json_delta", "partial_json": json.dumps(tool_input)},
        )
