"""The answer to a check."""

from dataclasses import dataclass, field
from typing import Any, Literal, Self


@dataclass(frozen=True)
class Checked:
    """What would become of a review. It is true only if a rule would approve it."""

    verdict: Literal["allow", "ask", "deny", "none"]
    rules: list[str]
    """The names of the rules that match."""
    reason: str
    """Why it is denied, or why a person must decide what a rule would approve."""
    raw: dict[str, Any] = field(repr=False)
    """Everything that the API said."""

    @classmethod
    def parse(cls, raw: dict[str, Any]) -> Self:
        return cls(raw["verdict"], [rule["name"] for rule in raw["rules"]], raw.get("reason", ""), raw)

    @property
    def team(self) -> str | None:
        """The team that a review of it would belong to."""
        return self.raw.get("team")

    def __bool__(self) -> bool:
        return self.verdict == "allow"  # Otherwise `if sluice.check(...)` would be true of a denial.
