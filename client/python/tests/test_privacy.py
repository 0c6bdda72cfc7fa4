from typing import Any

import pytest
from conftest import Project

from sluice import Refused, Sluice, _gate
from sluice._http import Connection


def test_it_waits_for_a_budget_whose_question_it_cannot_see(
    project: Project, sluice: Sluice, monkeypatch: pytest.MonkeyPatch
) -> None:
    project.admin("PUT", "/policy", "teams: {finance: {private: true}}")
    project.admin("PUT", "/teams/finance/members", {"members": [{"name": "dana"}]})
    project.admin("POST", "/budgets", {"name": "pay", "ceiling": "1", "team": "finance"})
    with pytest.raises(Refused, match="budget_exhausted"):
        Sluice(project.url, project.admin_token).gate("first", "pay", 1, list, budget="pay", cost=5, wait=False)
    poll, statuses = Connection.poll, []

    async def poll_then_top_up(connection: Connection, path: str) -> dict[str, Any]:
        try:
            return await poll(connection, path)
        except Refused as refusal:
            statuses.append(refusal.status)
            project.admin("POST", "/budgets/pay/top-ups", {"key": "k", "amount": "9", "reason": "for both"})
            raise

    monkeypatch.setattr(Connection, "poll", poll_then_top_up)
    monkeypatch.setattr(_gate, "PRIVATE_BUDGET_PAUSE", 0.0)
    assert sluice.gate("second", "pay", 2, lambda: "paid", budget="pay", cost=5) == "paid"
    assert statuses == [404]
