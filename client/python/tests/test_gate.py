import asyncio
import os
import signal
import subprocess
import sys
from pathlib import Path
from typing import Any, NoReturn

import pytest
from conftest import Project, eventually

from sluice import AsyncSluice, NotApplied, NotApproved, Refused, Sluice, Unreachable, current_attempt
from sluice._http import Connection
from sluice._runtime import in_thread


def must_not_run() -> NoReturn:
    pytest.fail("the work ran")


def drop_connection() -> NoReturn:
    raise ConnectionResetError


def states(project: Project) -> dict[str, str]:
    return {action["key"]: action["state"] for action in project.items("/actions")}


@pytest.mark.parametrize("recovery", ["lookup", "idempotent", "none"])
def test_killed_after_the_vendor_committed_it_does_not_pay_twice(
    project: Project, tmp_path: Path, recovery: str
) -> None:
    project.admin("POST", "/budgets", {"name": "payments", "ceiling": "100"})
    ledger, here = tmp_path / "ledger", Path(__file__).parent
    ledger.touch()
    env = {"SLUICE_URL": project.url, "SLUICE_TOKEN": project.agent_token, "PYTHONPATH": str(here.parent / "src")}

    def run(*more: str) -> subprocess.CompletedProcess[str]:
        command = [sys.executable, str(here / "payer.py"), str(ledger), recovery, *more]
        return subprocess.run(command, env=os.environ | env, stdout=subprocess.PIPE, text=True, timeout=60)

    assert run("die").returncode == -signal.SIGKILL
    assert states(project) == {"inv-1042/pay": "running"}
    again = in_thread(run)
    project.advance("2m")
    if recovery == "none":
        [question] = project.pending()
        assert question["kind"] == "outcome"
        assert not again.done()
        project.decide(question, "applied")
    expected = "None\n" if recovery == "none" else "receipt-1\n"
    assert [(done.returncode, done.stdout) for done in (again.result(), run())] == [(0, expected)] * 2
    assert ledger.read_text() == "inv-1042/pay\n"
    budget = Sluice(project.url, project.agent_token).budget("payments")
    assert (budget["spent"], budget["held"]) == ("12.50", "0.00")


def test_only_not_applied_means_failed(project: Project, sluice: Sluice) -> None:
    for error in (NotApplied("declined"), TimeoutError(), KeyboardInterrupt()):

        def work(error: BaseException = error) -> None:
            raise error

        with pytest.raises(type(error)):
            sluice.gate(type(error).__name__, "pay", type(error).__name__, work)
    assert states(project) == {"NotApplied": "failed", "TimeoutError": "unknown", "KeyboardInterrupt": "unknown"}
    assert sluice.gate("NotApplied", "pay", "NotApplied", lambda: "paid") == "paid"
    with pytest.raises(Refused, match="outcome_unknown"):
        sluice.gate("TimeoutError", "pay", "TimeoutError", must_not_run, wait=False)


def test_not_applied_is_believed_only_after_the_settle_time(project: Project, sluice: Sluice) -> None:
    with pytest.raises(ConnectionResetError):
        sluice.gate("k", "pay", {}, drop_connection, lookup=lambda: None)
    with pytest.raises(Refused, match="lookup_required"):
        sluice.gate("k", "pay", {}, must_not_run, lookup=lambda: None, wait=False)
    project.advance("2m")
    with pytest.raises(TypeError, match="unclear"):
        sluice.gate("k", "pay", {}, must_not_run, lookup=list)
    assert sluice.gate("k", "pay", {}, lambda: "paid", lookup=lambda: None) == "paid"


def test_edited_arguments_pass_digit_for_digit(project: Project, sluice: Sluice) -> None:
    asked = sluice.submit("k", "t", "refund", {"amount": 20.0}, editable=True)
    edit = '{"choice": "approve", "revision": 1, "args": {"amount": 12.50, "record": 7301948265510937214}}'
    project.admin("POST", f"/reviews/{asked.id}/decision", edit)
    review = sluice.wait(asked)
    assert review.args == {"amount": 12.5, "record": 7301948265510937214}
    with pytest.raises(Refused, match="approval_mismatch"):
        sluice.gate("k", "refund", asked.args, must_not_run, review_id=review.id)
    assert sluice.gate("k", "refund", review.args, lambda: "done", review_id=review.id) == "done"


def test_the_decorator_asks_first(project: Project, sluice: Sluice) -> None:
    sent = []

    @sluice.gated("mail.send", key="mail/{to}", ask="Write to {to}")
    def send(to: str, subject: str = "{hello}") -> None:
        sent.append(to)

    for to, choice in (("a", "approve"), ("b", "reject")):
        call = in_thread(lambda to=to: send(to))  # type: ignore[misc]
        [review] = project.pending()
        assert (review["title"], review["action"]["args"]) == (f"Write to {to}", {"to": to, "subject": "{hello}"})
        project.decide(review, choice)
        assert isinstance(call.exception(), NotApproved) == (choice == "reject")
    send(to="a")
    assert sent == ["a"]


def test_it_waits_for_a_budget_owner(project: Project, sluice: Sluice) -> None:
    project.admin("POST", "/budgets", {"name": "render", "ceiling": "1"})

    def render() -> None:
        current_attempt().cost = 4.25

    call = in_thread(lambda: sluice.gate("a", "render", 1, render, budget="render", cost=5))
    project.decide(project.pending()[0], "add_budget", amount="4")
    call.result()
    assert sluice.budget("render")["spent"] == "4.25"
    call = in_thread(lambda: sluice.gate("b", "render", 2, must_not_run, budget="render", cost=5))
    project.decide(project.pending()[0], "reduce_scope")
    with pytest.raises(Refused) as refusal:
        call.result()
    assert refusal.value.problem["choice"] == "reduce_scope"


@pytest.mark.parametrize("result", [object(), "x" * (2 << 20), "\0"], ids=["not JSON", "too large", "NUL"])
def test_a_result_that_cannot_be_stored_does_not_lose_the_outcome(sluice: Sluice, result: object) -> None:
    assert sluice.gate("k", "pay", {}, lambda: result) is result
    assert sluice.gate("k", "pay", {}, must_not_run) is None


def test_heartbeats_renew_the_lease_and_tell_when_it_is_lost(project: Project, sluice: Sluice) -> None:
    def work() -> None:
        attempt = current_attempt()
        first = attempt.lease_end
        project.advance("1s")
        eventually(lambda: attempt.lease_end > first)
        project.advance("1m")
        eventually(lambda: attempt.lease_ended)

    sluice.gate("k", "render", {}, work, lease="4s")
    assert states(project) == {"k": "succeeded"}


@pytest.mark.parametrize(("delay", "attempts"), [("1s", 1), ("1h", 2)])
def test_a_lost_grant_costs_no_operator_anything(
    project: Project, sluice: Sluice, monkeypatch: pytest.MonkeyPatch, delay: str, attempts: int
) -> None:
    def lose_reply(*args: Any) -> NoReturn:
        monkeypatch.undo()
        Connection.send(*args)
        project.advance(delay)
        raise Unreachable

    monkeypatch.setattr(Connection, "send", lose_reply)
    sluice.gate("k", "pay", {}, lambda: None)
    [action] = project.items("/actions")
    assert (action["state"], action["attempts"], project.items("/reviews")) == ("succeeded", attempts, [])


def test_async_work_runs_once_and_a_cancellation_is_unknown(project: Project, sluice: Sluice) -> None:
    client, paid = AsyncSluice(project.url, project.agent_token), []

    @client.gated("pay", key="{invoice}")
    async def pay(invoice: str) -> str:
        paid.append(current_attempt().key)
        await asyncio.sleep(3600 if invoice == "slow" else 0)
        return "receipt"

    async def story() -> None:
        assert await asyncio.gather(pay("quick"), pay("quick"), pay("quick")) == ["receipt"] * 3
        slow = asyncio.create_task(pay("slow"))
        await asyncio.to_thread(eventually, lambda: "slow" in paid)
        slow.cancel()
        with pytest.raises(asyncio.CancelledError):
            await slow

    asyncio.run(story())
    assert (paid, states(project)) == (["quick", "slow"], {"quick": "succeeded", "slow": "unknown"})
    with pytest.raises(TypeError, match="AsyncSluice"):
        sluice.gated("pay", key="k")(pay)
