"""One side effect's way through the gate."""

import logging
import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from . import _json
from ._attempt import Attempt, as_current, heartbeats
from ._errors import NotApplied, Refused, SluiceError
from ._http import FIRST_BACKOFF, POLL_FOR, Connection, is_transient, path_of

LAST_WORD_WITHIN = 2.0
MAX_EVIDENCE = 2000
PRIVATE_BUDGET_PAUSE = 2.0

logger = logging.getLogger("sluice")


@dataclass
class Passage:
    """One call of `gate`: it waits for a grant, runs the work under a lease, and reports the outcome."""

    connection: Connection
    request: dict[str, Any]
    lookup: Callable[[], Any] | None
    wait: bool
    attempt_id: str = ""
    action_id: str = ""

    async def run(self, work: Callable[[], Any]) -> Any:
        grant, lease_end = await self._await_grant()
        if grant["proceed"] is not True:
            return grant.get("result")
        self.action_id = grant["id"]
        attempt = Attempt(self.request["key"], lease_end=lease_end)
        try:
            with as_current(attempt), heartbeats(self.connection, self.action_id, self.attempt_id, attempt):
                result = await self.connection.runtime.call(work)
        except BaseException as failure:
            await self._report_failure(attempt, failure)
            raise
        await self._report("succeeded", attempt, result)
        return result

    async def _await_grant(self) -> tuple[dict[str, Any], float]:
        """Ask until there is a grant with time left, the stored result, or a refusal that waiting will not lift."""
        self.attempt_id = secrets.token_hex(16)
        while True:
            sent = time.monotonic()
            try:
                grant = await self.connection.call("POST", "/actions", self.request | {"attempt_id": self.attempt_id})
            except Refused as refusal:
                await self._handle_refusal(refusal)
                continue
            lease = grant.get("lease_seconds", 0)
            if not grant["proceed"] or time.monotonic() - sent < lease / 2:
                return grant, sent + lease
            # The answer was long in coming, so ask how much of the lease is really left.

    async def _handle_refusal(self, refusal: Refused) -> None:
        """Return when it is worth asking again, or raise the refusal."""
        problem = refusal.problem
        pause = FIRST_BACKOFF  # a server that is shutting down answers polls at once
        match refusal.code:
            case "attempt_closed":
                # The grant's reply was lost until its lease had ended, so only this worker knows that it made no call.
                self.action_id = problem["action_id"]
                unused = Attempt(self.request["key"], evidence="The grant came too late, and no call was made.")
                await self._report("failed", unused)
                self.attempt_id = secrets.token_hex(16)
            case "lookup_required" if self.lookup:
                await self._look_up(self.lookup, refusal)
            case _ if not self.wait:
                raise refusal
            case "budget_held":
                pause += refusal.retry_after
            case "budget_exhausted" if not problem.get("choice"):
                await self._wait_for_budget(problem["review_id"])
            case "outcome_unknown":
                await self.connection.poll(path_of("reviews", problem["outcome_review_id"]))
            case "in_flight" | "lookup_required":
                await self.connection.poll(path_of("actions", problem["action_id"]))
            case _:
                raise refusal
        await self.connection.runtime.sleep(pause)

    async def _wait_for_budget(self, review_id: str) -> None:
        """A private team's question is seen only by the agent that first hit the ceiling, so any other just pauses."""
        try:
            await self.connection.poll(path_of("reviews", review_id))
        except Refused as refusal:
            if refusal.status != 404:
                raise
            await self.connection.runtime.sleep(PRIVATE_BUDGET_PAUSE)

    async def _look_up(self, lookup: Callable[[], Any], refusal: Refused) -> None:
        """Believe "applied" at any time, and "not applied" only from a lookup that began after the settle time."""
        found = Attempt(self.request["key"])
        problem = refusal.problem
        with as_current(found):
            result = await self.connection.runtime.call(lookup)
        applied = result is not None and result is not False
        if applied and not result:
            # An empty value may mean "no rows" or "an empty result". A wrong guess would pay twice, or never.
            raise TypeError(f"a lookup returns None if nothing was applied, or else the result; {result!r} is unclear")
        if not applied and problem["settles_in_seconds"] > 0:
            if not self.wait:
                raise refusal
            await self.connection.runtime.sleep(min(problem["settles_in_seconds"], POLL_FOR))
            return
        path = path_of("actions", problem["action_id"], "/finding")
        finding = {"applied": applied, "attempt_id": problem["attempt_id"]}
        try:
            await self._send_outcome(path, finding, found, {"result": result} if applied else {})
        except Refused as overtaken:
            if overtaken.status != 409:
                raise

    async def _report_failure(self, attempt: Attempt, failure: BaseException) -> None:
        """Report that the work raised an exception. This raises no SluiceError, which would hide that exception.

        If the report is lost, the server marks the outcome unknown when the lease ends.
        """
        attempt.evidence = attempt.evidence or repr(failure)[:MAX_EVIDENCE]
        with suppress(SluiceError):
            if isinstance(failure, Exception):
                await self._report("failed" if isinstance(failure, NotApplied) else "unknown", attempt)
            else:  # cancelled or interrupted, so there is time for one short try
                path = path_of("actions", self.action_id, "/result")
                body = _json.dumps({"outcome": "unknown", "attempt_id": self.attempt_id}).encode()
                await self.connection.runtime.call(lambda: self.connection.send("POST", path, body, LAST_WORD_WITHIN))

    async def _report(self, outcome: str, attempt: Attempt, result: Any = None) -> None:
        extra = _json.present({"result": result, "outputs": attempt.outputs or None})
        path = path_of("actions", self.action_id, "/result")
        await self._send_outcome(path, {"outcome": outcome, "attempt_id": self.attempt_id}, attempt, extra)

    async def _send_outcome(
        self, path: str, essential: dict[str, Any], attempt: Attempt, extra: dict[str, Any]
    ) -> None:
        """Send an outcome. If its details cannot be stored, send it again with fewer, and at last with none."""
        for details in (attempt.said() | extra, _json.present({"cost": attempt.cost})):
            try:
                await self.connection.call("POST", path, essential | details)
                return
            except (Refused, TypeError, ValueError, RecursionError) as error:
                if is_transient(error) or (isinstance(error, Refused) and error.status not in (400, 413, 422)):
                    raise
                logger.warning("Sluice keeps the outcome of %s without some of its details: %s", attempt.key, error)
        await self.connection.call("POST", path, essential)
