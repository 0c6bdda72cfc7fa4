"""The client for asyncio. The blocking client runs these same methods."""

import functools
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Sequence
from datetime import date
from typing import Any, ParamSpec, TypeVar, Unpack
from urllib.parse import urlencode

from ._allowance import Allowance, Allowances
from ._check import Checked
from ._errors import Refused
from ._fanout import FanOut
from ._fields import AlertFields, Duration, GateFields, Money, ReviewFields, ReviewFilter
from ._gate import Passage
from ._gated import Gated
from ._http import FIRST_BACKOFF, Connection, path_of
from ._json import present
from ._review import Review
from ._runtime import Asyncio

P = ParamSpec("P")
T = TypeVar("T")
Item = TypeVar("Item")


class AsyncSluice:
    """Calls one project of one Sluice, from asyncio code.

    `url` and `token` default to SLUICE_URL and SLUICE_TOKEN. `patience` is how many seconds
    one call goes on retrying a server that is away or overloaded.
    """

    def __init__(self, url: str | None = None, token: str | None = None, *, patience: float = 300) -> None:
        self._connection = Connection(url, token, patience, Asyncio())

    async def ask(
        self, key: str, title: str, action: str | None = None, args: Any = None, **fields: Unpack[ReviewFields]
    ) -> Review:
        """Submit a review and wait until it is no longer pending. A rejection is not an error.

        `key` is your stable name for the question: after a crash, asking again resumes the wait.
        """
        return await self.wait(await self.submit(key, title, action, args, **fields))

    async def submit(
        self, key: str, title: str, action: str | None = None, args: Any = None, **fields: Unpack[ReviewFields]
    ) -> Review:
        """Put a review in the queue. While upstream is paused, a reversible one with no admission waits here."""
        asked = None if action is None and args is None else present({"name": action, "args": args})
        body = present({"key": key, "title": title, "action": asked, **fields})
        return Review.parse(await self._connection.call("POST", "/reviews", body, wait_out={"paused"}))

    async def check(self, action: str, args: Any = None, **fields: Unpack[ReviewFields]) -> Checked:
        """Find out what the policy would make of a review. It writes nothing, and even "allow" authorizes nothing."""
        body = present({"action": present({"name": action, "args": args}), **fields})
        return Checked.parse(await self._connection.call("POST", "/checks", body))

    async def wait(self, review: Review | str) -> Review:
        """Return a review, given as itself or by its ID, as soon as it is no longer pending."""
        while True:
            review = Review.parse(await self._connection.poll(_review_path(review)))
            if review.state != "pending":
                return review
            await self._connection.runtime.sleep(FIRST_BACKOFF)  # a server that is shutting down answers at once

    async def review(self, review: Review | str) -> Review:
        """Read a review as it is now."""
        return Review.parse(await self._connection.call("GET", _review_path(review)))

    async def reviews(self, *, limit: int | None = None, **where: Unpack[ReviewFilter]) -> list[Review]:
        """List every review that matches, or the first `limit`. Pending ones are the default, in queue order."""
        query = {
            name.removesuffix("_"): value.isoformat() if isinstance(value, date) else value
            for name, value in present(dict(where)).items()
        }
        found: list[Review] = []
        while limit is None or len(found) < limit:
            page = await self._connection.call("GET", "/reviews?" + urlencode(query))
            found += map(Review.parse, page["items"])
            if page["next"] is None:
                break
            query["cursor"] = page["next"]
        return found[:limit]

    async def cancel(self, review: Review | str, reason: str = "") -> Review:
        """Withdraw a pending review, or an approval that has not been used."""
        return Review.parse(await self._connection.call("POST", _review_path(review, "/cancel"), {"reason": reason}))

    async def reopen(self, review: Review | str) -> Review:
        """Put an expired, stale or cancelled review back in the queue, for as long again."""
        return Review.parse(await self._connection.call("POST", _review_path(review, "/reopen"), {}))

    async def allow(
        self,
        review: Review,
        for_: Duration,
        *,
        count: int | None = None,
        total: Money | None = None,
        same: Sequence[str] | None = None,
        note: str | None = None,
    ) -> Allowance:
        """Approve a review as you read it, and allow more of the same in its run. It takes a personal token.

        `same` names the arguments that must keep their values: all of them by default, and none if it is empty.
        """
        allow = present({"for": for_, "count": count, "total": total, "same": same})
        return await Allowances(self._connection).give(review, allow, note)

    async def allowances(self, *, run_id: str | None = None, ended: bool = False) -> list[Allowance]:
        """List the allowances in force, latest first. With `ended`, list those that are over too."""
        return await Allowances(self._connection).find(present({"run_id": run_id, "state": "all" if ended else None}))

    async def revoke_allowance(self, allowance: Allowance | str) -> Allowance:
        """End an allowance and its unused approvals. It takes the token of an approver or an operator."""
        return await Allowances(self._connection).revoke(allowance if isinstance(allowance, str) else allowance.id)

    async def upload(self, name: str, content: bytes) -> str:
        """Store a file of up to 16 MiB, and return its ID, for evidence of type "file" or a question's option."""
        return str((await self._connection.call("POST", "/files?" + urlencode({"name": name}), bytes(content)))["id"])

    async def set_input(self, name: str, version: str, *, rollback: bool = False) -> None:
        """Make a version current. Reviews and unused approvals that named another become stale."""
        await self._connection.call("PUT", "/inputs", {"name": name, "version": version, "rollback": rollback})

    async def gate(
        self,
        key: str,
        action: str,
        args: Any,
        work: Callable[[], Any],
        *,
        lookup: Callable[[], Any] | None = None,
        wait: bool = True,
        **fields: Unpack[GateFields],
    ) -> Any:
        """Run `work` at most once, only if Sluice lets it, and return its result.

        If the key has already succeeded, `work` does not run and the stored result is returned, as JSON gives it back.
        An exception from `work` is reported and raised: NotApplied as "failed", any other as "unknown". To try again,
        call again with the same key. After an unknown outcome, `lookup` asks the vendor what happened: it returns the
        result, or None if the effect did not happen.

        Unless `wait` is false, this first waits out another worker, other holds, a budget owner and an operator.
        """
        request = present({"key": key, "action": present({"name": action, "args": args}), **fields})
        if lookup:
            request.setdefault("recovery", "lookup")
        return await Passage(self._connection, request, lookup, wait).run(work)

    def gated(
        self,
        action: str,
        *,
        key: str,
        ask: str | None = None,
        lookup: Callable[..., Any] | None = None,
        wait: bool = True,
        **fields: Unpack[GateFields],
    ) -> Callable[[Callable[P, Awaitable[T]]], Callable[P, Coroutine[Any, Any, T]]]:
        """Decorate a function so that each call goes through `gate`, with the call's arguments as the action's.

        Every string but `action` is a template of those arguments: key="{invoice}/pay". `lookup` gets them too.
        With `ask`, a person first approves a review of that title, or NotApproved is raised.
        """
        gated = Gated(self, action, key, ask, lookup, wait, fields)

        def decorate(function: Callable[P, Awaitable[T]]) -> Callable[P, Coroutine[Any, Any, T]]:
            @functools.wraps(function)
            async def through_gate(*args: P.args, **kwargs: P.kwargs) -> T:
                result: T = await gated.call(function, *args, **kwargs)
                return result

            return through_gate

        return decorate

    async def budget(self, name: str) -> dict[str, Any]:
        """Read a budget. Its amounts are decimal strings."""
        return await self._connection.call("GET", path_of("budgets", name))

    async def fan_out(
        self,
        key: str,
        items: Iterable[Item],
        work: Callable[[Item, str], Any],
        *,
        ttl: Duration | None = None,
        team: str | None = None,
    ) -> list[Any]:
        """Run `work(item, admission)` for each item, as many at once as Sluice admits; return the results in order.

        Give `admission` to the review that the work asks for. The first error stops the rest, and is raised.
        If the reviews will go to a team, name it as `team`: each team has its own room.
        """
        return await FanOut(self._connection, list(items), work).run(key, ttl, team)

    async def pressure(self, team: str | None = None) -> dict[str, Any]:
        """Read the load on a team, or that of the reviews with no team: its level, wait, limit and room."""
        return await self._connection.call("GET", "/pressure" + (f"?{urlencode({'team': team})}" if team else ""))

    async def alert(self, name: str, **fields: Unpack[AlertFields]) -> None:
        """Raise an alert, or with status="resolved" end it. Alerts of one root trace become one incident."""
        receipt = await self._connection.call("POST", "/alerts", {"alerts": [present({"name": name, **fields})]})
        if receipt["rejected"]:
            raise Refused(422, {"code": "invalid", "detail": receipt["rejected"][0]["detail"]})


def _review_path(review: Review | str, verb: str = "") -> str:
    return path_of("reviews", review if isinstance(review, str) else review.id, verb)
