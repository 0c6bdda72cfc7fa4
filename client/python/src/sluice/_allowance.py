"""Allowances: a person's approval of more of the same."""

from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, Literal, Self
from urllib.parse import urlencode

from ._http import Connection, path_of
from ._json import present
from ._review import Review


@dataclass(frozen=True)
class Allowance:
    """What a person has allowed in one run, and what is left of it."""

    id: str
    state: Literal["active", "used_up", "expired", "revoked", "ended"]
    by: str
    run_id: str
    action: str
    same: list[str] | None
    """The arguments that must keep their values. None stands for all of them."""
    used: int
    count_left: int | None
    """None if it has no count."""
    total_left: Decimal | None
    """None if it has no total."""
    raw: dict[str, Any] = field(repr=False)
    """Everything that the API said."""

    @classmethod
    def parse(cls, raw: dict[str, Any]) -> Self:
        return cls(
            id=raw["id"],
            state=raw["state"],
            by=raw["by"],
            run_id=raw["run_id"],
            action=raw["action"],
            same=raw.get("same"),
            used=raw["used"],
            count_left=raw.get("count_left"),
            total_left=Decimal(raw["total_left"]) if "total_left" in raw else None,
            raw=raw,
        )


class Allowances:
    """The calls behind the client's methods for allowances."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    async def give(self, review: Review, allow: dict[str, Any], note: str | None) -> Allowance:
        ballot = present({"choice": "approve", "revision": review.raw["revision"], "note": note, "allow": allow})
        approved = await self._connection.call("POST", path_of("reviews", review.id, "/decision"), ballot)
        return Allowance.parse(await self._connection.call("GET", path_of("allowances", approved["gave_allowance"])))

    async def find(self, query: dict[str, Any]) -> list[Allowance]:
        found: list[Allowance] = []
        while True:
            page = await self._connection.call("GET", "/allowances?" + urlencode(query))
            found += map(Allowance.parse, page["items"])
            if page["next"] is None:
                return found
            query = query | {"cursor": page["next"]}

    async def revoke(self, allowance_id: str) -> Allowance:
        return Allowance.parse(await self._connection.call("DELETE", path_of("allowances", allowance_id)))
