import asyncio
from typing import Any

import pytest
from conftest import Project

from sluice import AsyncSluice, Refused, Sluice

POLICY = """
rules:
  - {name: refunds, when: action.name == "refund", cost: action.args.amount, budget: refunds, require_approval: true}
  - {name: small, when: action.name == "refund" && budget_risk < 50, auto_approve: true, up_to: {count: 1}}
  - {name: outside, when: action.name == "write" && facts.outside == true, deny: true, reason: Stay inside.}
"""


@pytest.fixture(autouse=True)
def policy(project: Project) -> None:
    project.admin("POST", "/budgets", {"name": "refunds", "ceiling": "100"})
    project.admin("PUT", "/policy", POLICY)


def test_a_check_gives_the_verdict_and_asks_nobody(project: Project, sluice: Sluice) -> None:
    small = sluice.check("refund", {"amount": "12.50"})
    assert small
    assert (small.verdict, small.rules, small.raw["budget_risk"]) == ("allow", ["refunds", "small"], "12.50")
    denied = sluice.check("write", facts={"outside": True})
    assert not denied
    assert (denied.verdict, denied.reason) == ("deny", "rule outside denies this: Stay inside.")
    assert sluice.check("refund", {"amount": 50}).verdict == "ask"
    assert asyncio.run(AsyncSluice(project.url, project.agent_token).check("read")).verdict == "none"
    assert project.items("/reviews") == []


def test_a_gated_function_pays_what_the_rule_sets(project: Project, sluice: Sluice) -> None:
    @sluice.gated("refund", key="refund/{order}", ask="Refund {order}")
    def refund(order: str, amount: str) -> str:
        return "paid"

    assert [refund("o1", "12.50"), refund("o1", "12.50")] == ["paid", "paid"]
    assert project.admin("GET", "/budgets/refunds")["spent"] == "12.50"
    assert sluice.check("refund", {"amount": 1}).verdict == "ask"
    with pytest.raises(Refused) as refusal:
        refund("o2", "a lot")
    assert refusal.value.code == "cost_unknown"


def test_a_halted_agent_does_no_work(project: Project, sluice: Sluice) -> None:
    project.admin("POST", "/halts", {"agent": "agent", "reason": "It loops."})
    assert sluice.check("read").verdict == "deny"
    with pytest.raises(Refused) as refusal:
        sluice.gate("k", "read", {}, lambda: pytest.fail("the work ran"))
    assert refusal.value.code == "halted"


def test_a_result_settles_an_attempt_that_an_operator_marked_unknown(project: Project, sluice: Sluice) -> None:
    def work() -> Any:
        action = project.items("/actions")[0]
        mark = {"attempt_id": action["attempt_log"][0]["attempt_id"], "reason": "It looks dead."}
        return project.admin("POST", f"/actions/{action['id']}/mark-unknown", mark)["state"]

    assert sluice.gate("k", "read", {}, work) == "unknown"
    assert project.items("/actions")[0]["state"] == "succeeded"
