"""The client for ordinary code."""

import functools
import inspect
from collections.abc import Callable, Coroutine
from typing import Any, Concatenate, ParamSpec, TypeVar, Unpack

from ._async import AsyncSluice
from ._fields import GateFields
from ._gated import Gated
from ._runtime import Blocking, finish

P = ParamSpec("P")
T = TypeVar("T")


def _blocking(
    method: Callable[Concatenate[AsyncSluice, P], Coroutine[Any, Any, T]],
) -> Callable[Concatenate["Sluice", P], T]:
    def call(self: "Sluice", /, *args: P.args, **kwargs: P.kwargs) -> T:
        return finish(method(self._client, *args, **kwargs))

    functools.update_wrapper(call, method)
    return call


class Sluice:
    """Calls one project of one Sluice, and blocks while it waits. Threads may share one.

    `url` and `token` default to SLUICE_URL and SLUICE_TOKEN. `patience` is how many seconds
    one call goes on retrying a server that is away or overloaded.
    """

    def __init__(self, url: str | None = None, token: str | None = None, *, patience: float = 300) -> None:
        self._client = AsyncSluice(url, token, patience=patience)
        self._client._connection.runtime = Blocking()

    ask = _blocking(AsyncSluice.ask)
    submit = _blocking(AsyncSluice.submit)
    check = _blocking(AsyncSluice.check)
    wait = _blocking(AsyncSluice.wait)
    review = _blocking(AsyncSluice.review)
    reviews = _blocking(AsyncSluice.reviews)
    cancel = _blocking(AsyncSluice.cancel)
    reopen = _blocking(AsyncSluice.reopen)
    allow = _blocking(AsyncSluice.allow)
    allowances = _blocking(AsyncSluice.allowances)
    revoke_allowance = _blocking(AsyncSluice.revoke_allowance)
    upload = _blocking(AsyncSluice.upload)
    set_input = _blocking(AsyncSluice.set_input)
    gate = _blocking(AsyncSluice.gate)
    budget = _blocking(AsyncSluice.budget)
    pressure = _blocking(AsyncSluice.pressure)
    fan_out = _blocking(AsyncSluice.fan_out)
    alert = _blocking(AsyncSluice.alert)

    def gated(
        self,
        action: str,
        *,
        key: str,
        ask: str | None = None,
        lookup: Callable[..., Any] | None = None,
        wait: bool = True,
        **fields: Unpack[GateFields],
    ) -> Callable[[Callable[P, T]], Callable[P, T]]:
        """Decorate a function so that each call goes through `gate`, with the call's arguments as the action's.

        Every string but `action` is a template of those arguments: key="{invoice}/pay". `lookup` gets them too.
        With `ask`, a person first approves a review of that title, or NotApproved is raised.
        """
        gated = Gated(self._client, action, key, ask, lookup, wait, fields)

        def decorate(function: Callable[P, T]) -> Callable[P, T]:
            if inspect.iscoroutinefunction(function):
                raise TypeError("Sluice cannot run an async function; use AsyncSluice")

            @functools.wraps(function)
            def through_gate(*args: P.args, **kwargs: P.kwargs) -> T:
                result: T = finish(gated.call(function, *args, **kwargs))
                return result

            return through_gate

        return decorate
