"""A real `git http-backend` on the loopback address, behind a token."""

import base64
import os
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support.ring import point_at, promoted

TOKEN = "plain" + "words"  # of no shape that redaction would know
ENCODED = base64.b64encode(f"x-access-token:{TOKEN}".encode()).decode()


class GitHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.paths.append(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.headers.get("Authorization") != f"Basic {ENCODED}":
            self.reply(401, ['WWW-Authenticate: Basic realm="ring"'])
        elif self.path.startswith("/forbidden"):
            self.reply(403, [])
        elif self.path.startswith("/moved"):
            self.reply(302, [f"Location: {self.path.replace('moved', 'ring')}"])
        else:
            head, _, content = self.backend(body).partition(b"\r\n\r\n")
            self.reply(200, head.decode().splitlines(), content)

    def do_POST(self):
        self.do_GET()

    def backend(self, body):
        path, _, query = self.path.partition("?")
        environment = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": str(self.server.folder),
            "GIT_HTTP_EXPORT_ALL": "1",
            "REMOTE_USER": "member",
            "REQUEST_METHOD": self.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
        }
        command = ["git", "http-backend"]
        return subprocess.run(command, env=environment, input=body, capture_output=True).stdout

    def reply(self, status, headers, content=b""):
        self.send_response(status)
        for header in [*headers, f"Content-Length: {len(content)}"]:
            self.send_header(*header.split(": ", 1))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(team, ada):
    with ThreadingHTTPServer(("127.0.0.1", 0), GitHandler) as server:
        server.folder, server.paths = team.ring.root.parent, []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        point_at(ada, f"{server.url}/ring.git", key="RING_TOKEN")
        yield server
        server.shutdown()


def test_the_token_is_used_and_is_neither_stored_nor_printed(team, ada, server, home, tmp_path):
    ada.git("config", "--global", "credential.helper", "store")
    tracing = {"GIT_TRACE_CURL": str(home / "trace"), "GIT_TRACE_REDACT": "0"}
    for text in ("prices are whole cents", "dates are in UTC"):
        promoted(ada, text)
        done = ada.plateau("sync", env={"RING_TOKEN": TOKEN, **tracing})
        assert done.returncode == 0, done.stderr
    assert len(team.lines("entries.jsonl")) == 2
    files = [path for top in (home, tmp_path) for path in top.rglob("*") if path.is_file()]
    seen = b"".join(path.read_bytes() for path in files) + (done.stdout + done.stderr).encode()
    assert TOKEN.encode() not in seen and ENCODED.encode() not in seen


def test_a_remote_that_echoes_the_token_does_not_get_it_printed(team, ada, server):
    hook = team.ring.write("hooks/pre-receive", f"#!/bin/sh\necho no {TOKEN} {ENCODED}; exit 1\n")
    hook.chmod(0o755)
    done = ada.plateau("sync", env={"RING_TOKEN": TOKEN})
    assert done.returncode == 1 and "no [redacted] [redacted]" in done.stderr


def test_a_wrong_token_exits_1_and_a_missing_one_2(ada, server):
    wrong, missing = ada.plateau("sync", env={"RING_TOKEN": "no"}), ada.plateau("sync")
    assert wrong.returncode == 1 and "refused the token in $RING_TOKEN" in wrong.stderr
    assert missing.returncode == 2 and "$RING_TOKEN, which is empty" in missing.stderr


def test_a_token_without_permission_is_named(ada, server):
    point_at(ada, f"{server.url}/forbidden.git", key="RING_TOKEN")
    done = ada.plateau("sync", env={"RING_TOKEN": TOKEN})
    assert done.returncode == 1 and "$RING_TOKEN lacks permission" in done.stderr


def test_another_variable_needs_a_person_before_any_contact(ada, server):
    point_at(ada, f"{server.url}/ring.git", key="OTHER", vouched=False)
    assert ada.plateau("sync", env={"OTHER": "x"}).returncode == 2
    assert ada.plateau("sync", "--dry-run", env={"OTHER": "x"}).returncode == 0
    assert server.paths == []


def test_a_redirect_is_not_followed(team, ada, server):
    point_at(ada, f"{server.url}/moved.git", key="RING_TOKEN")
    assert ada.plateau("sync", env={"RING_TOKEN": TOKEN}).returncode == 1
    assert [path.split("/")[1] for path in server.paths] == ["moved.git"]
