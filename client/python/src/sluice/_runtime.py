"""The two ways to wait.

The client's logic is written once, as coroutines over a Runtime. Under asyncio they suspend as usual.
Under Blocking nothing ever suspends, so `finish` runs one to its end with no event loop.
"""

import asyncio
import concurrent.futures
import contextvars
import inspect
import threading
from collections.abc import Callable, Collection, Coroutine
from typing import Any, Protocol, TypeVar

from ._errors import SluiceError

T = TypeVar("T")


class Task(Protocol):
    def done(self) -> bool: ...
    def result(self) -> Any: ...


class Runtime(Protocol):
    async def sleep(self, seconds: float) -> None: ...

    async def call(self, function: Callable[[], Any]) -> Any:
        """Call a function that may block."""

    def start(self, work: Coroutine[Any, Any, Any]) -> Task: ...

    async def wait_any(self, tasks: Collection[Any], seconds: float | None) -> None:
        """Wait until one of the tasks ends or the time is over."""

    async def stop(self, tasks: Collection[Any]) -> None:
        """Ask the tasks to end, and wait for them."""


def finish(work: Coroutine[Any, Any, T]) -> T:
    try:
        work.send(None)
    except StopIteration as end:
        result: T = end.value
        return result
    work.close()
    raise RuntimeError("a blocking call tried to suspend")


def in_thread(function: Callable[[], T]) -> concurrent.futures.Future[T]:
    """Give a function its own thread. A pool would be used up by long polls, and would hold up Ctrl-C."""
    future: concurrent.futures.Future[T] = concurrent.futures.Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(function())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=contextvars.copy_context().run, args=(run,), daemon=True).start()
    return future


class Asyncio:
    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)

    async def call(self, function: Callable[[], Any]) -> Any:
        if inspect.iscoroutinefunction(function):
            return await function()
        result = await asyncio.wrap_future(in_thread(function))
        return await result if inspect.isawaitable(result) else result

    def start(self, work: Coroutine[Any, Any, Any]) -> Task:
        return asyncio.create_task(work)

    async def wait_any(self, tasks: Collection[Any], seconds: float | None) -> None:
        await asyncio.wait(tasks, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)

    async def stop(self, tasks: Collection[Any]) -> None:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


_stopping: contextvars.ContextVar[threading.Event] = contextvars.ContextVar("sluice_stopping")


class Blocking:
    """A thread cannot be cancelled, so a stopped task ends the next time that it sleeps between calls."""

    def __init__(self) -> None:
        self._stops: dict[Task, threading.Event] = {}

    async def sleep(self, seconds: float) -> None:
        if _stopping.get(threading.Event()).wait(seconds):
            raise SluiceError("stopped waiting, since other work of this fan-out has failed")

    async def call(self, function: Callable[[], Any]) -> Any:
        result = function()
        if inspect.iscoroutine(result):  # it has not run, and must not be reported as done
            result.close()
            raise TypeError("Sluice cannot run an async function; use AsyncSluice")
        return result

    def start(self, work: Coroutine[Any, Any, Any]) -> Task:
        stop = threading.Event()

        def run() -> Any:
            _stopping.set(stop)
            return finish(work)

        task = in_thread(run)
        self._stops[task] = stop
        task.add_done_callback(self._stops.pop)
        return task

    async def wait_any(self, tasks: Collection[Any], seconds: float | None) -> None:
        concurrent.futures.wait(tasks, seconds, concurrent.futures.FIRST_COMPLETED)

    async def stop(self, tasks: Collection[Any]) -> None:
        for task in tasks:
            self._stops.get(task, threading.Event()).set()
        concurrent.futures.wait(tasks)
