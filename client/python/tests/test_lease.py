import time
from types import SimpleNamespace
from typing import Any

import pytest
from conftest import Project

from sluice import Sluice
from sluice._http import Connection


def test_no_call_starts_under_a_grant_that_came_too_late(
    project: Project, sluice: Sluice, monkeypatch: pytest.MonkeyPatch
) -> None:
    def reply_a_minute_later(*args: Any) -> Any:
        monkeypatch.undo()
        reply = Connection.send(*args)
        project.advance("1m")
        monkeypatch.setattr("sluice._gate.time", SimpleNamespace(monotonic=lambda: time.monotonic() + 60))
        return reply

    monkeypatch.setattr(Connection, "send", reply_a_minute_later)
    grants_at_each_call = []
    sluice.gate("k", "pay", {}, lambda: grants_at_each_call.append(project.items("/actions")[0]["attempts"]))
    assert grants_at_each_call == [2]
