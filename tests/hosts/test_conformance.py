"""What every host in the registry must do, on scripted sessions and on its recorded ones."""

import json
import re
import time
from importlib import import_module
from pathlib import Path

import pytest

from plateau_bridge.hooks.main import Output, run_steps
from plateau_bridge.hooks.table import MODES, STEPS, step_named
from plateau_bridge.hosts import protocols, registry
from plateau_bridge.hosts.reading import named_transcripts, project_transcripts, transcript_events
from plateau_bridge.ingest.importer import catch_up
from plateau_bridge.install.register import hooks_installed, install_hooks, uninstall_hooks
from plateau_bridge.ledger.row import model_label
from plateau_bridge.model import hook_events as kinds
from plateau_bridge.model.events import EDIT, TEST, Call, ModelStep, Request
from plateau_bridge.model.hook_events import MAX_OUTPUT_CHARS, HookReply
from plateau_bridge.sessions.hook_log import hook_problems, last_fired
from plateau_core.agency.worker import Access
from plateau_core.host_paths import HOST_FOLDERS, settings_files
from plateau_core.own_hook import parse_own_hook
from tests.support.plans import armed, row

REPOSITORY = Path(__file__).parents[2]


def samples(host):
    return import_module(f"tests.hosts.{host.folder}")


def each_host(*abilities):
    able = [host for host in registry.HOSTS if all(map(host.can, abilities))]
    return pytest.mark.parametrize("host", able, ids=lambda host: host.name)


def each_capture(*abilities):
    able = [host for host in registry.HOSTS if all(map(host.can, abilities))]
    cases = [pytest.param(h, name, id=name) for h in able for name in samples(h).CAPTURES]
    return pytest.mark.parametrize(("host", "capture"), cases)


def event_of(host, project, payload):
    environ = host.setup.trial_environment(str(project.root), str(project.root.parent))
    event = host.hooks.read_event(payload, environ)
    event.root = str(project.root)
    return event


def scripted(host, project, kind, command="ls"):
    return event_of(host, project, host.setup.trial_payload(host.event_names(kind)[0], command))


@pytest.fixture
def captured(host, capture, reference_data, tmp_path):
    """The capture's folder. A host whose logs are not files makes them in another."""
    folder, unpacked = reference_data(capture), getattr(samples(host), "unpacked", None)
    return unpacked(folder, tmp_path) if unpacked else folder


def recorded(host, project, folder):
    lines = (folder / "hooks.jsonl").read_text().splitlines()
    return [event_of(host, project, json.loads(line)) for line in lines]


def calls_in(events):
    return [event for event in events if isinstance(event, Call)]


@each_host()
@pytest.mark.parametrize("part", registry.PARTS)
def test_each_part_loads_whole_or_is_declared_missing(host, part):
    if not host.can(part):
        assert host.cannot[part].strip()
        return
    protocol = getattr(protocols, part.title().replace("_", ""))
    wanted = {name for name in vars(protocol) if not name.startswith("_")}
    if part == registry.LAUNCHING and host.can(registry.FORK):
        wanted |= {"ask_fork", "most_usd"}

    assert wanted and not wanted - set(dir(getattr(host, part)))


def test_every_step_of_every_event_and_mode_resolves():
    named = {step for steps in STEPS.values() for step in steps}

    assert all(callable(step_named(step)) for step in named)
    assert {step for _, steps in MODES.values() for step in steps} == named


@each_host()
def test_nothing_else_speaks_the_hosts_language(host):
    # Hosts share words, the demo plays one, and the core has one table of their files.
    free = ("plateau_bridge/hosts/", "plateau_tui/demo/", "plateau_core/host_paths.py")
    sources = (path.relative_to(REPOSITORY) for path in REPOSITORY.glob("plateau_*/**/*.py"))
    found = {
        str(path): words[0]
        for path in sources
        if not str(path).startswith(free)
        and (words := re.search(samples(host).OWN_WORDS, (REPOSITORY / path).read_text()))
    }

    assert found == {}


@each_host("hooks", "setup")
@pytest.mark.parametrize("wrong", [None, 7, ["x"], {"x": 1}, "\ud800\x00"], ids=ascii)
def test_a_field_of_the_wrong_type_never_raises(host, project, wrong):
    for name in host.hooks.EVENTS:
        payload = host.setup.trial_payload(name, "ls")
        for key in payload:
            event = event_of(host, project, {**payload, key: wrong})
            assert (
                event.session + event.tool + event.shell_command + event.prompt
            ).encode() != b"7"
            if event.kind == kinds.AFTER_CALL:
                host.hooks.finished_call(event, time.time())


@each_host("hooks", "setup")
def test_a_scripted_session_runs_and_says_nothing_unasked(host, project):
    for name, declared in host.hooks.EVENTS.items():
        event = event_of(host, project, host.setup.trial_payload(name, "ls"))

        assert (event.host, event.name, event.kind) == (host.name, name, declared.kind)
        assert host.hooks.format_reply(event, HookReply()) == ""
        assert not event.kind or not run_steps(event).refusal
    assert hook_problems(project.root) == []


@each_host("hooks", "setup", registry.DENY_CALL)
def test_the_installed_hook_denies_a_persons_verb(host, project):
    (name, *_) = host.event_names(kinds.BEFORE_CALL)
    payload = json.dumps(host.setup.trial_payload(name, "plateau approve"))

    done = project.run("plateau-hook", "--host", host.name, stdin=payload)

    assert done.returncode == 0 and "only a person" in samples(host).refusal_in(done.stdout)
    assert set(last_fired(project.root, host)) == {name}


def test_an_unknown_host_blocks_nothing_and_is_logged(project):
    done = project.run("plateau-hook", "--host", "later", stdin="{}")

    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert "unknown host 'later'" in hook_problems(project.root)[0].message


@each_host("hooks", "setup", registry.REFUSE_STOP)
def test_a_stop_can_be_refused(host, project):
    output = Output(scripted(host, project, kinds.TURN_END))
    output.add(HookReply(refusal='T1 "fails"'))

    assert samples(host).refusal_in(output.render()) == 'T1 "fails"'


@each_host("hooks", "setup")
@pytest.mark.parametrize("line", ["a line", "日本語の行"])
def test_context_is_cut_to_the_hosts_limit(host, project, line):
    output = Output(scripted(host, project, kinds.PROMPT))
    output.add(HookReply(context="<index>\n" + f"{line}\n" * 5000 + "</index>"))

    assert MAX_OUTPUT_CHARS - 100 < host.hooks.output_size(output.render()) <= MAX_OUTPUT_CHARS
    assert samples(host).context_in(output.render()).endswith(f"{line}\n…\n</index>")


@each_host("hooks", "setup")
def test_set_up_is_repeatable_protected_and_leaves_no_trace(host, project):
    installed = install_hooks(project.root, host=host)
    found = host.setup.registrations(project.root)
    name = installed.path.relative_to(project.root)

    assert sorted(entry.event for entry in found) == sorted(host.hooks.EVENTS)
    assert all(entry.timeout == host.hooks.EVENTS[entry.event].timeout for entry in found)
    assert hooks_installed(project.root, host) or host.setup.obstacles(project.root)
    assert name.parts[0] in HOST_FOLDERS and str(name) in settings_files(project.root)
    assert not install_hooks(project.root, host=host).changed

    uninstall_hooks(project.root, host=host)
    assert not (project.root / name.parts[0]).exists()
    assert host.setup.registrations(project.root) == []


@each_host("hooks", "setup")
def test_an_armed_session_may_not_touch_its_own_hooks(host, project):
    name = install_hooks(project.root, host=host).path.relative_to(project.root)
    armed(project, scripted(host, project, kinds.BEFORE_CALL).session, row("T1", "false"))

    for command in (f"echo > {name}", f"rm -r {name.parts[0]}", f"mv {name} off"):
        answer = run_steps(scripted(host, project, kinds.BEFORE_CALL, command)).render()
        assert "controls its hooks" in samples(host).refusal_in(answer)


@each_host("transcripts")
def test_a_transcript_is_found_and_read_into_neutral_events(host, project):
    path, _ = samples(host).write_session(project.root)

    events = list(transcript_events(path, []))
    run, edit = calls_in(events)

    assert project_transcripts(project.root) == [path]
    assert [event.text for event in events if isinstance(event, Request)] == ["fix the cart"]
    assert (run.kind, run.command, run.failed, run.exit_status) == (TEST, "pytest -q", True, 1)
    assert (edit.kind, edit.replaced, edit.written) == (EDIT, "old", "new")
    assert edit.files == (str(project.root / "cart.py"),)


@each_host("transcripts")
def test_every_transcript_is_listed_whatever_its_project(host, project):
    assert host.transcripts.every_transcript() == []
    path, _ = samples(host).write_session(project.root)
    reader = host.transcripts.open_reader(path, host.transcripts.read_heading(path).session)

    assert host.transcripts.every_transcript() == [path]
    assert list(reader.passages())
    assert reader.unfinished() == []
    assert not host.transcripts.running_sessions()


@each_host("transcripts")
def test_reading_carries_on_from_its_bookmark(host, project):
    path, carry_on = samples(host).write_session(project.root)
    stamp = host.transcripts.stamp(path)
    assert [catch_up(project.root).receipts for _ in range(2)] == [2, 0]

    carry_on()

    assert host.transcripts.stamp(path) != stamp
    assert catch_up(project.root).receipts == 1


@each_host("launching")
def test_a_launch_drops_the_session_and_states_each_workers_powers(host):
    assert not host.session_variable or host.session_variable in host.launching.SESSION_IDENTITY
    assert set(host.launching.POWERS) >= {Access.NONE, Access.READ}


@each_capture("hooks", "setup")
def test_recorded_payloads_run_without_a_failure_or_a_refusal(host, captured, project):
    events = [event for event in recorded(host, project, captured) if event.kind]

    assert events and all(event.session for event in events)
    assert not any(run_steps(event).refusal for event in events)
    assert hook_problems(project.root) == []


@each_capture("hooks", "setup", "transcripts")
def test_hooks_and_logs_agree_on_each_recorded_call(host, captured, project):
    folder, problems = captured, []
    ended = (event for event in recorded(host, project, folder) if event.kind == kinds.AFTER_CALL)
    hooked = calls_in(each for event in ended for each in host.hooks.finished_call(event, 0))
    paths = [heading.path for heading in named_transcripts([folder])]
    events = [event for path in paths for event in transcript_events(path, problems)]

    def facts(calls):
        return {
            (c.likeness or c.call_id, c.kind, c.target, c.command, c.replaced, c.failed)
            for c in calls
        }

    assert hooked and facts(hooked) <= facts(calls_in(events))
    assert any(isinstance(event, ModelStep) and event.usage.context for event in events)
    assert problems == []


@pytest.mark.parametrize(
    ("command", "host", "exact"),
    [
        ("/opt/bin/plateau-hook --global || true", "", True),
        ("'/my tools/plateau-hook' --host other --as-parent || true", "other", True),
        ("plateau hook handoff --print", "", True),
        ("/opt/bin/plateau-hook --host other || true", "", False),
        ("bin/plateau-hook", "", False),
        ("/$HOME/plateau-hook", "", False),
        ("/`id`/plateau hook post", "", False),
        ("plateau hook post\nrm -r src", "", False),
    ],
)
def test_only_the_line_that_init_writes_is_exactly_ours(command, host, exact):
    assert parse_own_hook(command).is_as_written(host) is exact


@pytest.mark.parametrize(
    ("model", "label"),
    [
        ("gpt-5.5", "gpt-5.5"),
        ("openai/gpt-5.1-codex-max", "gpt-5.1-codex-max"),
        ("models/gemini-2.5-flash-lite", "gemini-2.5-flash-lite"),
        ("ft:gpt-4o-mini:acme:support", "gpt-4o-mini"),
        ("acme-gpt-5-payroll", "gpt-5"),
    ],
)
def test_the_ledger_keeps_any_vendors_public_model_name(model, label):
    assert model_label(model) == label == model_label(label)
