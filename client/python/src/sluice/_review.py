"""Reviews as they come back."""

from dataclasses import dataclass, field
from typing import Any, Literal, Self


@dataclass(frozen=True)
class Decision:
    """The vote that closed a review."""

    choice: str
    by: str
    note: str
    edited: bool


@dataclass(frozen=True)
class Review:
    """A question for people, and how far it has got. It is true only if it is approved."""

    id: str
    url: str
    key: str
    title: str
    state: Literal["pending", "approved", "rejected", "answered", "expired", "cancelled", "stale"]
    args: Any
    """The action's arguments as they now stand. A person may have changed them, so act on these."""
    decision: Decision | None
    raw: dict[str, Any] = field(repr=False)
    """Everything that the API said."""

    @classmethod
    def parse(cls, raw: dict[str, Any]) -> Self:
        vote = raw.get("decision")
        decision = vote and Decision(vote["choice"], vote["by"], vote.get("note", ""), "args" in vote)
        args = raw.get("action", {}).get("args")
        return cls(raw["id"], raw["url"], raw["key"], raw["title"], raw["state"], args, decision, raw)

    @property
    def lapsed(self) -> bool:
        """The approval was not used in time. `reopen` asks again."""
        return bool(self.raw.get("lapsed"))

    @property
    def approved(self) -> bool:
        return self.state == "approved" and not self.lapsed

    def __bool__(self) -> bool:
        return self.approved  # or `if sluice.ask(...)` would go ahead after a rejection

    @property
    def ending(self) -> str:
        """How it ended, in words: "rejected by dana: not on a Friday"."""
        ending = str(self.state)
        why = self.raw.get("reason")
        if self.decision and self.state in ("approved", "rejected", "answered"):
            choice = f" {self.decision.choice!r}" if self.state == "answered" else ""
            ending = f"{ending}{choice} by {self.decision.by}"
            why = self.decision.note
        if self.lapsed:
            return f"{ending}, but that has lapsed"
        return f"{ending}: {why}" if why else ending
