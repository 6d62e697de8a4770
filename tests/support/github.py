"""As much of GitHub's API as `gh pr create` and `gh pr list` use, on a loopback port.

`gh` speaks plain HTTP to `github.localhost`, and is sent here by its proxy variables.
"""

import json
from http.server import BaseHTTPRequestHandler, HTTPServer

HOST = "github.localhost"


class GitHub(HTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.pulls = []  # each as (repository, base, head)
        self.answers_to_lose = 0

    @property
    def environment(self):
        proxy = f"http://127.0.0.1:{self.server_port}"
        login = {"GH_HOST": HOST, "GH_TOKEN": "none", "GH_ENTERPRISE_TOKEN": "none"}
        return {"HTTP_PROXY": proxy, "HTTPS_PROXY": proxy, "GH_NO_UPDATE_NOTIFIER": "1", **login}

    def answer(self, query, variables):
        if "createPullRequest" in query:
            given = variables["input"]
            self.pulls.append((given["repositoryId"], given["baseRefName"], given["headRefName"]))
            return {"createPullRequest": {"pullRequest": self._described(len(self.pulls))}}
        name = f"{variables.get('owner')}/{variables.get('name') or variables.get('repo')}"
        if "pullRequests(" in query:
            wanted = variables.get("headBranch") or variables.get("headRefName")
            nodes = [
                self._described(number)
                for number, (repository, _, head) in enumerate(self.pulls, 1)
                if repository == name and head.rpartition(":")[2] == wanted
            ]
            return {"repository": {"pullRequests": {"nodes": nodes, "totalCount": len(nodes)}}}
        owner, _, short = name.partition("/")
        about = {"id": name, "name": short, "owner": {"login": owner}, "viewerPermission": "WRITE"}
        return {"repository": about | {"defaultBranchRef": {"name": "main"}}}

    def _described(self, number):
        repository, base, head = self.pulls[number - 1]
        owner, _, branch = head.rpartition(":")
        return {
            "id": str(number),
            "number": number,
            "state": "OPEN",
            "url": f"http://{HOST}/{repository}/pull/{number}",
            "baseRefName": base,
            "headRefName": branch,
            "isCrossRepository": bool(owner),
            "headRepositoryOwner": {"login": owner or repository.partition("/")[0]},
        }


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        data = self.server.answer(request["query"], request.get("variables") or {})
        is_lost = "createPullRequest" in data and self.server.answers_to_lose > 0
        self.server.answers_to_lose -= is_lost
        self.send_response(502 if is_lost else 200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({} if is_lost else {"data": data}).encode())

    def log_message(self, *arguments):
        pass
