"""Reviews as they come back."""

from dataclasses import dataclass, field
from typing import Any, Literal, Self

from ._json import exact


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
    def team(self) -> str | None:
        """The team that decides. With none, any approver may."""
        return self.raw.get("team")

    @property
    def owner(self) -> str | None:
        """The person whose agent asked, if its token has an owner."""
        return self.raw.get("owner")

    @property
    def escalated_to(self) -> list[str]:
        """The teams that may decide in its team's place."""
        return list(self.raw.get("escalated_to", []))

    @property
    def lapsed(self) -> bool:
        """The approval was not used in time. `reopen` asks again."""
        return bool(self.raw.get("lapsed"))

    @property
    def allowance_id(self) -> str | None:
        """The allowance that approved it, if one did. `decision.by` is then the person who gave that."""
        allowance_id: str | None = self.raw.get("decision", {}).get("allowance_id")
        return allowance_id

    @property
    def approved(self) -> bool:
        return self.state == "approved" and not self.lapsed

    @property
    def answer(self) -> dict[str, Any] | None:
        """A question's values by field name, or None if it has none. A number is an int or a Decimal."""
        values = (self.raw.get("decision") or {}).get("answer")
        return None if values is None else {name: exact(value) for name, value in values.items()}

    @property
    def sent_back(self) -> bool:
        """A person wants the changes in `decision.note`. Ask again under a new key, with `supersedes=review.id`.

        It stays true once that has cancelled this review, so a program that starts again takes the same path.
        """
        asked_for_changes = self.decision is not None and self.decision.choice == "request_changes"
        return asked_for_changes and bool(self.raw.get("revisable"))

    def __bool__(self) -> bool:
        return self.approved  # or `if sluice.ask(...)` would go ahead after a rejection

    @property
    def ending(self) -> str:
        """How it ended, in words: "rejected by dana: not on a Friday"."""
        ending = str(self.state)
        why = self.raw.get("reason")
        if self.decision and self.allowance_id and self.state == "approved":
            ending = f"approved {self.decision.note}"
        elif self.decision and self.sent_back:
            ending = f"sent back by {self.decision.by}"
            why = self.decision.note
        elif self.decision and self.state in ("approved", "rejected", "answered"):
            choice = f" {self.decision.choice!r}" if self.state == "answered" and self.answer is None else ""
            ending = f"{ending}{choice} by {self.decision.by}"
            why = self.decision.note
        if self.lapsed:
            return f"{ending}, but that has lapsed"
        return f"{ending}: {why}" if why else ending
