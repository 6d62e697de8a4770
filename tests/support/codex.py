"""The real Codex, on a scripted Responses API."""

import json
from pathlib import Path

from plateau_bridge.hosts.codex.settings import own_entries
from tests.support.host import RealAgent, Run
from tests.support.host_api import ScriptedApi, Turn, event_stream, serial, text_in

_CONFIG = """\
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
otel.metrics_exporter = "none"
features = {{ plugins = false, apps = false, daemon_updates = false }}
# A test's home is under /tmp, which the sandbox would leave writable.
sandbox_workspace_write.exclude_slash_tmp = true

[model_providers.scripted]
name = "scripted"
base_url = "{url}/v1"
env_key = "SCRIPTED_API_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
"""


def script(code, text=""):
    """The default model calls its tools from JavaScript."""
    return Turn(text, (("exec", f"text(await tools.{code})"),))


def shell(command, text="", **options):
    return script(f"exec_command({json.dumps({'cmd': command, **options})})", text)


def patch(body, text=""):
    whole = f"*** Begin Patch\n{body}\n*** End Patch"
    return script(f"apply_patch({json.dumps(whole)})", text)


def trust_in(root, hooks_file):
    """What Codex writes when a person trusts the folder, and then our hooks in it."""
    entries = own_entries(json.loads(hooks_file.read_text()))
    states = (
        f'[hooks.state."{hooks_file}:{key}"]\ntrusted_hash = "{sha}"' for _, key, sha in entries
    )
    return "\n".join([f'[projects."{root}"]\ntrust_level = "trusted"', *states])


class ResponsesApi(ScriptedApi):
    def serves(self, path):
        return path == "/v1/responses"

    def messages(self, body):
        return body["input"]

    def is_models(self, message):
        return message.get("role") == "assistant" or message.get("type", "").endswith("_call")

    def opening(self, body):
        return text_in([each for each in body["input"] if each.get("role") == "user"])

    def errand(self, request):
        if "CONTEXT CHECKPOINT COMPACTION" in text_in(request.body["input"][-1]):
            return "summary"
        schema = (request.body.get("text") or {}).get("format", {}).get("schema", {})
        return "side" if "title" in schema.get("properties", {}) else "main"

    def render(self, turn, request):
        response = {"id": f"resp_{next(serial)}"}
        usage = {"input_tokens": turn.tokens, "output_tokens": 40, "total_tokens": turn.tokens + 40}
        done = ({"type": "response.output_item.done", "item": item} for item in _items(turn))
        return event_stream(
            [
                {"type": "response.created", "response": response},
                *done,
                {"type": "response.completed", "response": {**response, "usage": usage}},
            ]
        )


def _items(turn):
    if turn.text:
        content = [{"type": "output_text", "text": turn.text}]
        yield {"type": "message", "id": f"m{next(serial)}", "role": "assistant", "content": content}
    for tool, given in turn.calls:
        namespace, _, name = tool.rpartition(".")
        call = {"call_id": f"call_{next(serial)}", "name": name, "namespace": namespace or None}
        if isinstance(given, str):
            yield {"type": "custom_tool_call", **call, "input": given}
        else:
            yield {"type": "function_call", **call, "arguments": json.dumps(given)}


class Codex(RealAgent):
    def __init__(self, project):
        super().__init__(project, "codex", ResponsesApi)
        self.env["SCRIPTED_API_KEY"] = "scripted"
        self.config = Path(self.env["HOME"], ".codex", "config.toml")
        self.config.parent.mkdir(exist_ok=True)
        self.config.write_text(_CONFIG.format(url=self.api.url))

    def configure(self, tables):
        self.config.write_text(f"{self.config.read_text()}\n{tables}\n")

    def init_and_trust(self):
        self.init()
        self.configure(trust_in(self.project.root, self.project.root / ".codex/hooks.json"))

    def run(self, prompt, *turns, flags=(), env=None):
        """One `codex exec` in its usual sandbox, answered by `turns`."""
        arguments = ("exec", "--json", "-s", "workspace-write", *flags, "-")
        done, requests = self.execute(arguments, prompt, turns, env)
        assert done.stdout.startswith("{"), done.stderr
        events = [json.loads(line) for line in done.stdout.splitlines()]
        return Run({"session_id": events[0]["thread_id"], "events": events}, requests)
