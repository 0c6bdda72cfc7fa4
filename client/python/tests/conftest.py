"""These tests need a real server. `go test ./client/python` starts one and runs them.

Each test gets a project of its own. The Go side also lets a test move the server's clock.
"""

import json
import os
import time
import urllib.request
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import pytest

from sluice import Sluice

T = TypeVar("T")

_opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def send(method: str, url: str, body: Any = None, token: str = "") -> Any:
    data = body if isinstance(body, str) else json.dumps(body or {})
    headers = {"Authorization": f"Bearer {token}"}
    request = urllib.request.Request(url, None if method == "GET" else data.encode(), headers, method=method)
    with _opener.open(request, timeout=60) as response:
        return json.load(response)


def eventually(look: Callable[[], T]) -> T:
    deadline = time.monotonic() + 60  # bounds only a failure
    while not (found := look()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return found


@dataclass
class Project:
    url: str
    agent_token: str
    admin_token: str

    def admin(self, method: str, path: str, body: Any = None) -> Any:
        return send(method, f"{self.url}/api/v1{path}", body, self.admin_token)

    def items(self, path: str) -> Any:
        return self.admin("GET", path)["items"]

    def pending(self, count: int = 1) -> Any:
        """Wait until that many reviews are pending, and return them."""
        return eventually(lambda: len(found := self.items("/reviews")) >= count and found)

    def decide(self, review: Any, choice: str, **more: Any) -> None:
        ballot = {"choice": choice, "revision": review["revision"], "note": "checked"} | more
        self.admin("POST", f"/reviews/{review['id']}/decision", ballot)

    def advance(self, duration: str) -> None:
        send("POST", f"{os.environ['SLUICE_TEST_CONTROL']}/advance/{duration}")


@pytest.fixture
def project() -> Project:
    if "SLUICE_TEST_CONTROL" not in os.environ:
        pytest.exit("run these tests with: go test ./client/python", 2)
    return Project(**send("POST", f"{os.environ['SLUICE_TEST_CONTROL']}/projects"))


@pytest.fixture
def sluice(project: Project) -> Sluice:
    return Sluice(project.url, project.agent_token)
