import asyncio
from typing import Any, Self

import pytest
from conftest import Project
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, ToolMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Interrupt

from sluice import AsyncSluice, NotApproved, Sluice, SluiceError
from sluice._runtime import in_thread
from sluice.langchain import ainvoke, invoke, resume

CONFIG = {"configurable": {"thread_id": "ticket-7"}}
START = {"messages": [("user", "Close the account")]}
REFUND = {"name": "refund", "args": {"amount": 500}}
DELETE = {"name": "delete_account", "args": {"name": "ada"}}


class Model(GenericFakeChatModel):
    def bind_tools(self, *_: Any, **__: Any) -> Self:
        return self


def build(*turns: list[dict[str, Any]], refund_allows: Any = True) -> tuple[Any, list[str]]:
    """An agent whose model makes these tool calls, and the list of what its tools really did."""
    done: list[str] = []

    def refund(amount: float) -> str:
        """Refund a customer."""
        done.append(f"refund {amount}")
        return "refunded"

    def delete_account(name: str) -> str:
        """Delete an account."""
        done.append(f"delete {name}")
        return "deleted"

    script = [
        AIMessage("", tool_calls=[call | {"id": f"call-{turn}-{n}"} for n, call in enumerate(calls)])
        for turn, calls in enumerate(turns)
    ]
    agent = create_agent(
        Model(messages=iter([*script, AIMessage("Finished.")])),
        [refund, delete_account],
        middleware=[HumanInTheLoopMiddleware({"refund": refund_allows, "delete_account": True})],
        checkpointer=InMemorySaver(),
    )
    return agent, done


def told(result: Any) -> dict[str | None, str]:
    return {message.name: message.text for message in result["messages"] if isinstance(message, ToolMessage)}


def test_one_call_is_edited_one_is_rejected_and_resuming_twice_asks_once(project: Project, sluice: Sluice) -> None:
    agent, done = build([REFUND, DELETE])
    interrupts = agent.invoke(START, CONFIG)["__interrupt__"]
    first = in_thread(lambda: resume(sluice, interrupts, CONFIG))
    refund, delete = project.pending(2)
    assert (refund["title"], refund["run_id"], delete["action"]) == ("refund(amount=500)", "ticket-7", DELETE)
    project.decide(delete, "reject", note="keep it for the auditors")
    project.decide(refund, "approve", args={"amount": 49.5})
    assert resume(sluice, interrupts, CONFIG) == first.result()

    result = invoke(sluice, agent, None, CONFIG)  # as after a crash: the interrupted node runs again from its top
    assert done == ["refund 49.5"]
    assert told(result) == {
        "refund": "refunded",
        "delete_account": "This call was not made: it was rejected by dana: keep it for the auditors",
    }
    assert result["messages"][-1].text == "Finished."
    agent.invoke(first.result(), CONFIG)
    assert done == ["refund 49.5"]
    assert len(project.items("/reviews?state=all")) == 2


def test_the_same_call_made_again_is_asked_again(project: Project) -> None:
    agent, done = build([REFUND, REFUND], [REFUND])
    run = in_thread(lambda: asyncio.run(ainvoke(AsyncSluice(project.url, project.agent_token), agent, START, CONFIG)))
    for review in project.pending(2):
        project.decide(review, "approve")
    project.decide(project.pending()[0], "reject")
    run.result()
    assert done == ["refund 500.0"] * 2


def test_silence_and_a_rule_both_reject(project: Project, sluice: Sluice) -> None:
    project.admin("PUT", "/policy", {"rules": [{"name": "keep", "when": "action.name != 'refund'", "deny": True}]})
    agent, done = build([DELETE, REFUND])
    run = in_thread(lambda: invoke(sluice, agent, START, CONFIG, timeout="1h"))
    project.pending()
    project.advance("2h")
    assert "expired" in told(run.result())["refund"]
    assert "rule keep denies this" in told(run.result())["delete_account"]
    assert not done


def test_a_tool_that_cannot_be_rejected_stops_the_agent(project: Project, sluice: Sluice) -> None:
    agent, done = build([REFUND], refund_allows={"allowed_decisions": ["approve"]})
    run = in_thread(lambda: invoke(sluice, agent, START, CONFIG))
    [review] = project.pending()
    assert not review["editable"]
    project.decide(review, "reject")
    assert isinstance(run.exception(), NotApproved)
    assert not done


def test_interrupts_that_cannot_be_answered_safely_ask_nobody(project: Project, sluice: Sluice) -> None:
    [interrupt] = build([REFUND])[0].invoke(START, CONFIG)["__interrupt__"]
    with pytest.raises(SluiceError, match="share the ID"):
        resume(sluice, [interrupt, interrupt], CONFIG)
    with pytest.raises(SluiceError, match="not from HumanInTheLoopMiddleware"):
        resume(sluice, [interrupt, Interrupt("What is your name?")], CONFIG)
    assert not project.items("/reviews")
