"""Our plugin under Node, with OpenCode's part scripted, and the file that `init` writes."""

import json
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from plateau_bridge.hosts.opencode import hooks, setup
from plateau_bridge.hosts.registry import host_named
from plateau_bridge.install.register import install_hooks, uninstall_hooks
from plateau_core.errors import PlateauError
from plateau_core.own_hook import PLUGIN_DIGESTS, plugin_digest, plugin_text

HOST = host_named("opencode")
BODY = Path(setup.PLUGIN_SOURCE).read_text()
DRIVER = """
import { Plateau } from "./plateau.mjs"
const done = []
const client = {
  session: {
    get: async ({ path }) => ({ data: { parentID: path.id === "child" ? "s" : undefined } }),
    messages: async ({ path }) => ({ data: path.id === "old" ? [{}] : [] }),
    prompt: async ({ body }) => void done.push(body),
  },
  tui: { showToast: async () => {} },
}
const hooks = await Plateau({ client, directory: "/shop" })
const [bridge] = globalThis[Symbol.for("plateau")].values()
const event = (type, properties = {}, sessionID = "s") =>
  hooks.event({ event: { type, properties: { sessionID, ...properties } } })
const part = (part, id) => event("message.part.updated", { part }, id)
const quiet = async () => { while (bridge.unfinished.size) await Promise.all(bridge.unfinished) }
const prompt = async (sessionID = "s", fields = {}) => {
  const model = { providerID: "p", modelID: "m" }
  const parts = [{ id: "prt", type: "text", text: "go", ...fields }]
  await hooks["chat.message"]({ sessionID }, { message: { agent: "mine", model }, parts })
  return parts
}
const step = async (reason, id) => {
  await event("session.status", { status: { type: "busy" } }, id)
  await part({ type: "step-start" }, id)
  await part({ type: "step-finish", reason }, id)
}
const stop = (id) => event("session.idle", {}, id)
const idle = async (id) => { await stop(id); await quiet() }
const system = async () => {
  const output = { system: ["rules"] }
  await hooks["experimental.chat.system.transform"]({ sessionID: "s", model: { id: "m" } }, output)
  return output.system
}
"""
ANSWER = """payload=$(cat); echo "$payload" >> sent.jsonl
case $payload in
*'"session.idle"'*) echo '{"refusal": "not done"}' ;;
*'"session.compacted"'*) echo '{"context": "the index"}' ;;
esac"""


@pytest.fixture
def play(tmp_path):
    if not shutil.which("node"):
        pytest.skip("needs Node")

    def play(script, command=ANSWER):
        """What the plugin sent to the command, and what it or the script left in `done`."""
        (tmp_path / "plateau.mjs").write_text(plugin_text(command, BODY))
        (tmp_path / "sent.jsonl").touch()
        (tmp_path / "run.mjs").write_text(f"{DRIVER}{script}\nconsole.log(JSON.stringify(done))")
        run = subprocess.run(["node", "run.mjs"], cwd=tmp_path, capture_output=True, text=True)
        assert run.returncode == 0, run.stderr
        lines = (tmp_path / "sent.jsonl").read_text().splitlines()
        return [json.loads(line) for line in lines], json.loads(run.stdout)

    return play


def names(sent):
    assert all(each["hook_event_name"] in hooks.EVENTS for each in sent)
    return [each["hook_event_name"] for each in sent]


def test_only_a_real_stop_is_judged(play):
    sent, (refusal,) = play("""
        await prompt(); await step("tool-calls"); await idle()  // a permission was refused
        await prompt(); await step("stop")
        await event("session.error", { error: { name: "MessageAbortedError" } }); await idle()
        await prompt()
        await event("session.error", { error: { name: "APIError" } }); await idle()
        await prompt("child"); await step("stop", "child"); await idle("child")
        await hooks["experimental.session.compacting"]({ sessionID: "s" }, { context: [] })
        await step("stop"); await idle()  // of /compact
        await prompt(); await step("stop"); await stop()
        await prompt("s", { synthetic: true }); await idle()
    """)

    assert [name for name in names(sent) if name != "chat.message"] == [
        *("session.started", "session.aborted", "session.aborted", "session.error"),
        *("subagent.idle", "experimental.session.compacting", "session.idle"),
    ]
    assert (refusal["agent"], refusal["model"]["modelID"]) == ("mine", "m")
    assert refusal["parts"][0]["text"] == "not done"


def test_a_refusal_is_dropped_once_the_person_has_typed_again(play):
    sent, done = play(
        'await prompt(); await step("stop"); await stop(); await prompt(); await quiet()'
    )

    assert "session.idle" in names(sent) and done == []


def test_memory_is_in_every_request_until_a_prompt_carries_it(play):
    _, done = play("""
        await prompt(); await event("session.compacted")
        done.push(await system(), await system(), (await prompt()).at(-1).text, await system())
    """)

    assert done == [["rules\n\nthe index"]] * 2 + ["the index", ["rules"]]


def test_starts_and_ends_are_told_apart(play):
    sent, _ = play("""
        await prompt("old"); await idle("old"); await prompt(); await hooks.dispose()
        if (Object.keys(await Plateau({ client, directory: "/shop" })).length) throw "loaded twice"
    """)

    told = [(each["session_id"], each.get("source") or each.get("reason")) for each in sent]
    assert [each for each in told if each[1]] == [
        *(("old", "resume"), ("old", "clear"), ("s", "clear"), ("s", "exit"))
    ]


def test_a_long_wait_to_retry_is_a_usage_limit(play):
    sent, _ = play("""
        for (const wait of [2e3, 2e6])
          await event("session.status", { status: { type: "retry", next: Date.now() + wait } })
        await quiet()
    """)

    assert [hooks.read_event(each, {}).error for each in sent] == ["rate_limit"]


@pytest.mark.parametrize("command", ["/gone/plateau-hook || true", "echo null; exit 2", "echo {"])
def test_a_removed_or_broken_install_blocks_nothing(play, command):
    script = """
        done.push((await prompt()).length)
        await hooks["tool.execute.before"]({ tool: "bash", sessionID: "s" }, { args: {} })
        await step("stop"); await idle()
    """

    assert play(script, command) == ([], [1])


def test_the_real_hook_denies_through_it(play, project):
    command = f"cd {shlex.quote(str(project.root))}; sed s,/shop,., | plateau-hook --host opencode"
    script = """
        const args = { patchText: "*** Add File: docs/working/TASK-1/approvals/c3.json" }
        await hooks["tool.execute.before"]({ tool: "apply_patch", sessionID: "s" }, { args })
          .catch((error) => done.push(error.message))
    """

    assert "only a person approves" in play(script, command)[1][0]


def test_the_core_knows_this_plugin_and_it_keeps_our_timeouts():
    slow = {name: each.timeout for name, each in hooks.EVENTS.items() if each.timeout != 10}

    assert plugin_digest(BODY) in PLUGIN_DIGESTS, "add it, and keep those of earlier releases"
    assert json.loads(BODY.partition("SECONDS = ")[2].partition(",\n}")[0] + "}") == slow


def test_another_plugin_of_that_name_is_left_alone(project):
    project.write(".opencode/plugins/plateau.js", "export const Mine = () => ({})\n")

    with pytest.raises(PlateauError, match="another plugin"):
        install_hooks(project.root, host=HOST)
    assert not uninstall_hooks(project.root, host=HOST).changed


def test_an_edited_plugin_counts_for_nothing_until_init_mends_it(project):
    file = install_hooks(project.root, host=HOST).path
    file.write_text(file.read_text().replace("throw new Error", "void new Error"))
    assert HOST.setup.registrations(project.root) == []

    assert install_hooks(project.root, host=HOST).changed
    assert HOST.setup.registrations(project.root)
    uninstall_hooks(project.root, host=HOST)
    assert not file.exists()
