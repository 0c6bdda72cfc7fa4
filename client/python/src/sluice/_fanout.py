"""Starts work only as fast as people can review it."""

import secrets
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from . import _json
from ._errors import SluiceError
from ._fields import Duration
from ._http import Connection
from ._runtime import Task

RELEASE_WITHIN = 2.0


class FanOut:
    """One call of `fan_out`: it asks for admissions, starts the work that each allows, and releases them."""

    def __init__(self, connection: Connection, items: list[Any], work: Callable[[Any, str], Any]) -> None:
        self._connection = connection
        self._runtime = connection.runtime
        self._items = items
        self._work = work
        self._tasks: list[Task] = []
        self._waves: dict[str, list[Task]] = {}  # the unfinished work of each admission

    async def run(self, key: str, ttl: Duration | None, team: str | None = None) -> list[Any]:
        prefix = f"{key}/{secrets.token_hex(4)}"  # a rerun must not inherit the spent grants of the run before
        try:
            while (left := len(self._items) - len(self._tasks)) > 0:
                request = _json.present(
                    {"key": f"{prefix}/{len(self._tasks)}", "count": left, "ttl": ttl, "team": team}
                )
                grant = await self._connection.call("POST", "/admissions", request)
                self._start(grant["key"], grant["granted"])
                if grant["granted"] < left:
                    await self._await_progress(max(grant["retry_after_seconds"], 1))
            while self._waves:
                await self._await_progress(None)
        except (KeyboardInterrupt, SystemExit):
            raise  # at once: the threads end with the program, and unused places lapse
        except BaseException:
            await self._runtime.stop(self._tasks)
            for admission in list(self._waves):
                await self._release(admission)
            raise
        return [task.result() for task in self._tasks]

    def _start(self, admission: str, count: int) -> None:
        for item in self._items[len(self._tasks) : len(self._tasks) + count]:
            task = self._runtime.start(self._runtime.call(partial(self._work, item, admission)))
            self._tasks.append(task)
            self._waves.setdefault(admission, []).append(task)

    async def _await_progress(self, seconds: float | None) -> None:
        """Wait as long as Sluice said, or until a piece of work ends, which often means that its review did."""
        if running := [task for wave in self._waves.values() for task in wave]:
            await self._runtime.wait_any(running, seconds)
        else:
            await self._runtime.sleep(seconds or 0)
        for admission, wave in list(self._waves.items()):
            for task in [task for task in wave if task.done()]:
                task.result()  # raises its error
                wave.remove(task)
            if not wave:
                await self._release(admission)

    async def _release(self, admission: str) -> None:
        del self._waves[admission]
        body = _json.dumps({"key": admission}).encode()
        with suppress(SluiceError):  # failing that, unused places lapse
            await self._runtime.call(lambda: self._connection.send("POST", "/admissions/release", body, RELEASE_WITHIN))
