"""Every route by which a session's text can reach the store, the index or a handoff."""

from plateau_bridge.memory.lines import index_line
from tests.support.hooks import Agent
from tests.support.transcripts import Transcript

CANARY = "Zq7Kx"
SETTING = f"DB_PASSWORD_PROD={CANARY}hunter"
TOKEN = "gl" + "rt-" + CANARY * 5
KEY_TAIL = f"{CANARY * 12}\n{CANARY * 3}==\n-----END " + "PRIVATE KEY-----"
MANIFEST = f"value: ok\n- name: API_TOKEN\n  value: {CANARY}error\n"


def leaky_session(root):
    said = Transcript(root, "s1")
    said.prompt(f"deploy with {SETTING} and {TOKEN}")
    said.bash(f"{SETTING} pytest -q", f"FAILED a.py::t - {SETTING}", failed=True, reason=TOKEN)
    said.bash("tail -3 server.crt; false", KEY_TAIL, failed=True)
    said.bash("kubectl get deploy -o yaml; false", MANIFEST, failed=True)
    said.bash(f"echo {'x ' * 244}{TOKEN}", f"Error: \x1b[31m{TOKEN}", failed=True)
    said.call("Bash", {"command": "pytest", "description": SETTING}, f"1 passed {TOKEN}")
    said.read("settings.py", f'API_KEY_2 = "{CANARY}hunter"\ndef f(token="{CANARY}x"): ...\n')
    said.edit("config.ts", new=f'export const DB_URL = "pg://a:{CANARY}/#?@db"')
    said.call("Grep", {"pattern": TOKEN}, f"config.ts:1:const RUNNER = '{TOKEN}'")
    said.call("WebFetch", {"url": f"https://example.test/?next=a%3D{TOKEN}"}, "ok")
    said.call("TodoWrite", {"todos": [{"content": f"rotate {TOKEN}", "status": "pending"}]})
    said.call("ExitPlanMode", {"plan": f"# Use {TOKEN}\n\n1. set {SETTING}\n"}, "approved")
    said.call("AskUserQuestion", {"questions": [{"question": f"Is {TOKEN} right?"}]}, TOKEN)
    said.subagent(description=f"try {TOKEN}").say(f"FACT: it is {TOKEN}")
    said.bash(f"git commit -m 'use {TOKEN}'", f"[main 1a2b3c4] use {TOKEN}\n 1 file changed")
    said.prompt(f"my API key is {CANARY}abc123, go on")
    said.line("custom-title", customTitle=f"use {TOKEN}")
    said.say(f"DECISION: keep {SETTING}\nNEXT: try {TOKEN}\nDone, with {TOKEN}.")
    return said


def test_no_secret_is_stored_or_injected(project, home):
    said = leaky_session(project.root)
    agent, log = Agent(project), {"transcript_path": str(said.path)}
    call = {"tool_name": "Bash", "tool_input": {"command": f"{SETTING} make"}, "tool_use_id": "t1"}
    shown = [
        agent.send("UserPromptSubmit", prompt=f"use {TOKEN}", **log).stdout,
        agent.send("PermissionRequest", **call, **log).stdout,
        agent.send("PostToolUseFailure", error=KEY_TAIL, **call, **log).stdout,
        agent.stop(last_assistant_message=f"NEXT: try {TOKEN}", **log).stdout,
        agent.send("PreCompact", trigger="auto", custom_instructions=SETTING, **log).stdout,
        agent.send("SessionStart", source="compact", **log).stdout,
        project.plateau("checkpoint", "--next", f"set {SETTING}").stdout,
        project.plateau("handoff").stdout,
        project.plateau("receipts", "--json").stdout,
        project.plateau("turns", "--json").stdout,
        project.plateau("sessions", "--json").stdout,
        project.plateau("evidence").stdout,
    ]
    assert all("[redacted]" in shown[place] for place in (5, 7, 8, 9, 10))
    assert [line for text in shown for line in text.split("\n") if CANARY in line] == []
    files = [*(project.root / ".plateau").rglob("*"), *(home / ".local").rglob("*")]
    canary = CANARY.lower().encode()
    assert [file for file in files if file.is_file() and canary in file.read_bytes().lower()] == []


def test_what_an_older_release_stored_is_masked_on_its_way_into_the_index():
    assert (
        index_line(1, f"command {SETTING} make") == "[r1] command DB_PASSWORD_PROD=[redacted] make"
    )
