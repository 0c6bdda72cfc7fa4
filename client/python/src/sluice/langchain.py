"""Turns LangChain's human-in-the-loop interrupts into reviews, and the decisions into its resume command."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Unpack

from langgraph.types import Command, Interrupt

from . import _json
from ._async import AsyncSluice
from ._errors import NotApproved, Refused, SluiceError
from ._fields import Evidence, Field, ReviewFields
from ._review import Review
from ._runtime import finish
from ._sync import Sluice

__all__ = ["ainvoke", "aresume", "invoke", "resume"]

Config = Mapping[str, Any]

_MAX_TITLE = 120
_MAX_RUN_ID = 255
_RESPOND = {"id": "respond", "label": "Give the note as the tool's result"}
_REPLY: Field = {"name": "message", "label": "Your answer", "type": "text", "required": True}


def invoke(
    sluice: Sluice, agent: Any, state: Any, config: Config, *, context: Any = None, **fields: Unpack[ReviewFields]
) -> Any:
    """Run an agent to its end, asking people whenever it is interrupted. `fields` go into every review.

    `context` is the agent's runtime context. It goes to the agent at every step, and never to Sluice.
    To pick up a thread after a crash, pass None as `state`: its reviews are found again, and not asked twice.
    """
    options = _json.present({"context": context})
    result = agent.invoke(state, config, **options)
    while interrupts := result.get("__interrupt__"):
        result = agent.invoke(resume(sluice, interrupts, config, **fields), config, **options)
    return result


async def ainvoke(
    sluice: AsyncSluice, agent: Any, state: Any, config: Config, *, context: Any = None, **fields: Unpack[ReviewFields]
) -> Any:
    """`invoke`, for asyncio."""
    options = _json.present({"context": context})
    result = await agent.ainvoke(state, config, **options)
    while interrupts := result.get("__interrupt__"):
        result = await agent.ainvoke(await aresume(sluice, interrupts, config, **fields), config, **options)
    return result


def resume(
    sluice: Sluice, interrupts: Iterable[Interrupt], config: Config, **fields: Unpack[ReviewFields]
) -> Command[Any]:
    """Ask about every tool call in the interrupts, wait, and return the command that resumes the agent."""
    return finish(aresume(sluice._client, interrupts, config, **fields))


async def aresume(
    sluice: AsyncSluice, interrupts: Iterable[Interrupt], config: Config, **fields: Unpack[ReviewFields]
) -> Command[Any]:
    """`resume`, for asyncio."""
    calls = _read_calls(interrupts, config)
    asked = [await call.submit(sluice, fields) for call in calls]  # all first, so that people see them together
    answers: dict[str, Any] = {}
    for call, review in zip(calls, asked, strict=True):
        decision = _rejection(str(review)) if isinstance(review, Refused) else call.decide(await sluice.wait(review))
        answers.setdefault(call.interrupt, {"decisions": []})["decisions"].append(decision)
    return Command(resume=answers)


@dataclass(frozen=True)
class _ToolCall:
    thread: str
    interrupt: str
    position: int
    name: str
    args: Any
    description: str
    allowed: list[str]

    def key(self) -> str:
        """A request has no ID of its own, and interrupts can share one, so the key covers all that is known."""
        identity = json.loads(_json.dumps([self.thread, self.interrupt, self.position, self.name, self.args]))
        return "langchain/" + hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()

    async def submit(self, sluice: AsyncSluice, fields: ReviewFields) -> Review | Refused:
        own: ReviewFields = {"editable": "edit" in self.allowed, "run_id": self.thread[:_MAX_RUN_ID]}
        if f"Tool: {self.name}\nArgs:" not in self.description:  # the default only repeats the action
            own["summary"] = self.description
        try:
            if self._is_question():
                return await self._ask(sluice, own | fields)
            if "respond" in self.allowed:
                fields = fields | {"choices": [*fields.get("choices", []), _RESPOND]}
            return await sluice.submit(self.key(), self._title(), self.name, self.args, **(own | fields))
        except Refused as refusal:
            if refusal.code != "denied_by_rule" or "reject" not in self.allowed:
                raise
            return refusal

    def _is_question(self) -> bool:
        """Such a tool never runs: a person's words are its result."""
        return "respond" in self.allowed and not {"approve", "edit"} & set(self.allowed)

    async def _ask(self, sluice: AsyncSluice, fields: ReviewFields) -> Review:
        call: Evidence = {"label": f"The call to {self.name}", "type": "json", "content": self.args}
        question: ReviewFields = {
            "question": {"fields": [_REPLY]},
            "evidence": [call, *fields.get("evidence", [])],
            "editable": False,
            "choices": [],
        }
        return await sluice.submit(self.key() + "/question", self._title(), **(fields | question))

    def _response(self, review: Review) -> str:
        """What a person wrote in the tool's place, or "" if they did something else."""
        if review.answer is not None:
            return str(review.answer[_REPLY["name"]])
        if review.state == "answered" and review.decision and review.decision.choice == _RESPOND["id"]:
            return review.decision.note
        return ""

    def _title(self) -> str:
        title = f"{self.name}({', '.join(f'{name}={value!r}' for name, value in self.args.items())})"
        return title if len(title) <= _MAX_TITLE else title[:_MAX_TITLE] + "…"

    def decide(self, review: Review) -> dict[str, Any]:
        edited = review.decision is not None and review.decision.edited
        if review.approved and not edited and "approve" in self.allowed:
            return {"type": "approve"}
        if review.approved and "edit" in self.allowed and isinstance(review.args, dict):
            args = json.loads(_json.dumps(review.args))  # plain types, for the checkpointer
            return {"type": "edit", "edited_action": {"name": self.name, "args": args}}
        if "respond" in self.allowed and (message := self._response(review)).strip():
            return {"type": "respond", "message": message}
        if "reject" not in self.allowed:
            raise NotApproved(review)
        if review.approved:
            return _rejection("its approval does not fit the tool, whose arguments must be a JSON object")
        return _rejection(f"it was {review.ending}")


def _rejection(why: str) -> dict[str, Any]:
    return {"type": "reject", "message": f"This call was not made: {why}"}


def _read_calls(interrupts: Iterable[Interrupt], config: Config) -> list[_ToolCall]:
    thread = config.get("configurable", {}).get("thread_id")
    if thread is None:
        raise SluiceError('the config needs {"configurable": {"thread_id": ...}}')
    calls: list[_ToolCall] = []
    for interrupt in interrupts:
        value = interrupt.value
        if not isinstance(value, Mapping) or not value.get("action_requests"):
            raise SluiceError(f"interrupt {interrupt.id} is not from HumanInTheLoopMiddleware; resume it yourself")
        if any(call.interrupt == interrupt.id for call in calls):
            raise SluiceError(f"two interrupts share the ID {interrupt.id}, so a decision could reach the wrong one")
        allowed = {each["action_name"]: each["allowed_decisions"] for each in value["review_configs"]}
        for position, request in enumerate(value["action_requests"]):
            name, args = request["name"], request.get("args", request.get("arguments", {}))
            description = request.get("description", "")
            calls.append(_ToolCall(str(thread), interrupt.id, position, name, args, description, allowed[name]))
    return calls
