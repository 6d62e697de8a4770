"""A scripted session whose calls reach both its transcript and the hooks, as the host's do."""

from plateau_bridge.hooks.main import run_steps
from plateau_bridge.hosts.claude_code.hooks import read_event
from plateau_bridge.memory.graph import arrows_into, get_nodes
from plateau_bridge.store.connection import reading
from tests.support.hooks import Agent, Answer
from tests.support.transcripts import Transcript


class Work:
    """With `processes`, each event runs the installed hook; otherwise the same steps in-process."""

    def __init__(self, project, session="s1", *, processes=False):
        self.project = project
        self.session = session
        self.transcript = Transcript(project.root, session)
        self.env = {}
        self._processes = processes

    def send(self, event, **fields):
        fields["transcript_path"] = str(self.transcript.path)
        if self._processes:
            return Agent(self.project, self.session, self.env).send(event, **fields)
        usual = {"session_id": self.session, "cwd": str(self.project.root)}
        payload = {**usual, "hook_event_name": event, **fields}
        answer = Answer(run_steps(read_event(payload, self.env)).render())
        assert "fail" not in answer.message.lower(), answer.message
        return answer

    def prompt(self, text):
        self.send("UserPromptSubmit", prompt=text)
        self.transcript.prompt(text)

    def say(self, text):
        self.transcript.say(text)

    def stop(self, text="Done."):
        self.say(text)
        self.send("Stop", last_assistant_message=text)

    def call(self, tool, tool_input, response, reason="", error=""):
        """Returns the receipt's id."""
        call_id = self.transcript.begin(tool, tool_input, reason=reason)
        fields = {"tool_name": tool, "tool_input": tool_input, "tool_use_id": call_id}
        if error:
            self.send("PostToolUseFailure", error=error, **fields)
        else:
            self.send("PostToolUse", tool_response=response, **fields)
        self.transcript.result(call_id, error, failed=bool(error), response=error or response)
        return self.rows("SELECT id FROM receipts WHERE call_id = ?", call_id)[0][0]

    def bash(self, command, output="", reason="", *, failed=False):
        error = f"Exit code 1\n{output}" if failed else ""
        return self.call("Bash", {"command": command}, {"stdout": output}, reason, error)

    def read(self, name, content=None, reason=""):
        path = self.project.root / name if content is None else self.project.write(name, content)
        response = {"file": {"filePath": str(path), "content": path.read_text()}}
        return self.call("Read", {"file_path": str(path)}, response, reason)

    def edit(self, name, old, new, reason=""):
        path = self.project.root / name
        self.project.write(name, path.read_text().replace(old, new) if path.exists() else new)
        tool_input = {"file_path": str(path), "old_string": old, "new_string": new}
        return self.call("Edit", tool_input, {"filePath": str(path)}, reason)

    def grep(self, pattern, output, reason=""):
        return self.call("Grep", {"pattern": pattern}, {"content": output}, reason)

    def compact(self, summary="Work so far."):
        """Returns what is injected afterwards."""
        self.send("PreCompact", trigger="auto")
        self.send("SubagentStop", agent_id="a0", agent_type="", last_assistant_message=summary)
        block = self.send("SessionStart", source="compact").context
        self.transcript.compact(summary)
        return block

    def rows(self, query, *values):
        with reading(self.project.root) as db:
            return db.execute(query, values).fetchall()

    def nodes(self, kind):
        query = "SELECT -id FROM knowledge WHERE session = ? AND kind = ?"
        ids = [node for (node,) in self.rows(query, self.session, kind)]
        with reading(self.project.root) as db:
            return sorted(get_nodes(db, ids).values(), key=lambda node: -node.id)

    def parents(self, child, kind=None):
        """(parent node, arrow) for each arrow into `child`."""
        with reading(self.project.root) as db:
            arrows = [each for each in arrows_into(db, [child]) if kind in (None, each.kind)]
            nodes = get_nodes(db, [arrow.parent for arrow in arrows])
        return [(nodes[arrow.parent], arrow) for arrow in arrows]


def line_with(block, *parts):
    """The first line of a block that holds all the parts, or nothing."""
    return next((line for line in block.splitlines() if all(part in line for part in parts)), "")
