import asyncio
from dataclasses import dataclass
from typing import Any, Self, get_args

import pytest
from conftest import Project
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain.agents.middleware.human_in_the_loop import DecisionType
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, ToolMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.runtime import get_runtime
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
        caller: Any = get_runtime().context
        done.append(f"delete {name}" + (f" for {caller.name}" if caller else ""))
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


@dataclass
class Caller:
    name: str


@pytest.mark.parametrize("blocking", [True, False])
def test_the_context_reaches_a_tool_that_runs_after_its_approval(
    project: Project, sluice: Sluice, blocking: bool
) -> None:
    agent, done = build([DELETE])

    def run() -> Any:
        if blocking:
            return invoke(sluice, agent, START, CONFIG, context=Caller("omar"))
        client = AsyncSluice(project.url, project.agent_token)
        return asyncio.run(ainvoke(client, agent, START, CONFIG, context=Caller("omar")))

    running = in_thread(run)
    project.decide(project.pending()[0], "approve")
    running.result()
    assert done == ["delete ada for omar"]


def test_a_person_responds_in_the_place_of_a_tool(project: Project, sluice: Sluice) -> None:
    allowed = {"ask_user": ["respond"], "lookup": ["approve", "reject", "respond"], "old": ["approve", "reject"]}
    value = {
        "action_requests": [{"name": name, "args": {}} for name in ("ask_user", "lookup", "lookup", "old")],
        "review_configs": [{"action_name": name, "allowed_decisions": each} for name, each in allowed.items()],
    }
    run = in_thread(lambda: resume(sluice, [Interrupt(value, "i")], CONFIG))
    question, lookup, silent, old = project.pending(4)
    assert (question["kind"], lookup["kind"], old.get("choices")) == ("question", "approval", None)
    project.decide(question, "answer", answer={"message": "Blue"})
    project.decide(lookup, "respond", note="Order 7 was delivered")
    project.decide(silent, "respond", note="")
    project.decide(old, "approve")
    resumed: Any = run.result().resume
    first, second, *others = resumed["i"]["decisions"]
    assert first == {"type": "respond", "message": "Blue"}
    assert second == {"type": "respond", "message": "Order 7 was delivered"}
    assert [decision["type"] for decision in others] == ["reject", "approve"]


@pytest.mark.skipif("respond" not in get_args(DecisionType), reason="this version of LangChain has no respond")
def test_the_model_gets_a_response_as_the_result_of_a_tool_that_never_ran(project: Project, sluice: Sluice) -> None:
    agent, done = build([REFUND, DELETE], refund_allows={"allowed_decisions": ["respond"]})
    run = in_thread(lambda: invoke(sluice, agent, START, CONFIG))
    question, delete = project.pending(2)
    project.decide(question, "answer", answer={"message": "Refunded by hand"})
    project.decide(delete, "respond", note="It was closed last week")
    assert told(run.result()) == {"refund": "Refunded by hand", "delete_account": "It was closed last week"}
    assert not done
