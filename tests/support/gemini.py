"""The real Gemini CLI, in an empty environment, talking to a scripted API on loopback."""

import json
from pathlib import Path

from tests.support.host import RealAgent
from tests.support.host_api import ScriptedApi, call, event_stream, say, serial, text_in

MODEL = "gemini-2.5-pro"  # naming one spares a request to the host's router
_SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "privacy": {"usageStatisticsEnabled": False},
}


def shell(command, text=""):
    return call("run_shell_command", text, command=command)


class GeminiApi(ScriptedApi):
    def serves(self, path):
        return path.endswith((":generateContent", ":streamGenerateContent"))

    def messages(self, body):
        return body["contents"]

    def is_models(self, message):
        return message["role"] == "model"

    def errand(self, request):
        if request.path.endswith(":streamGenerateContent"):
            return "main"
        return "summary" if "state_snapshot" in text_in(request.body["contents"][-1]) else "side"

    def summarise(self, request):
        return say(f"<state_snapshot>{self.summary}</state_snapshot>")

    def render(self, turn, request):
        parts = [{"text": turn.text}] * bool(turn.text)
        parts += [{"functionCall": {"name": tool, "args": given}} for tool, given in turn.calls]
        counts = {"promptTokenCount": turn.tokens, "candidatesTokenCount": 40}
        reply = {
            "responseId": f"reply-{next(serial)}",
            "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}],
            "usageMetadata": counts | {"totalTokenCount": turn.tokens + 40},
        }
        is_streamed = request.route not in ("summary", "side")
        return event_stream([reply]) if is_streamed else ("application/json", json.dumps(reply))

    def failure(self, turn):
        return {"error": {"code": turn.status, "message": turn.text, **turn.error}}


class Gemini(RealAgent):
    def __init__(self, project):
        super().__init__(project, "gemini", GeminiApi)
        self.env |= {
            "GEMINI_API_KEY": "scripted",
            "GOOGLE_GEMINI_BASE_URL": self.api.url,
            "GEMINI_CLI_NO_RELAUNCH": "true",  # starting twice is slow
        }
        self.home = Path(self.env["HOME"], ".gemini")
        self.home.mkdir(exist_ok=True)
        (self.home / "settings.json").write_text(json.dumps(_SETTINGS))

    def trust(self):
        """As the person does at the first start."""
        rules = {str(self.project.root): "TRUST_FOLDER"}
        (self.home / "trustedFolders.json").write_text(json.dumps(rules))

    def run(self, prompt, *turns):
        """The main agent's requests in one run without a terminal."""
        flags = ("--yolo", "--model", MODEL, "--output-format", "json")
        done, requests = self.execute(flags, prompt, turns, timeout=240)
        assert done.returncode == 0, done.stderr
        return requests
