"""Turns a call of a decorated function into a call to the gate."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol, Unpack

from ._errors import NotApproved
from ._fields import GateFields, ReviewFields
from ._review import Review

_SHARED_WITH_REVIEW = ("irreversibility", "deadline", "blocks", "inputs", "run_id", "trace_id", "root_trace_id")


class Client(Protocol):
    """The two calls that a gated function makes. AsyncSluice provides them."""

    async def ask(self, key: str, title: str, action: str, args: Any, **fields: Unpack[ReviewFields]) -> Review: ...

    async def gate(
        self,
        key: str,
        action: str,
        args: Any,
        work: Callable[[], Any],
        *,
        lookup: Callable[[], Any] | None,
        wait: bool,
        **fields: Unpack[GateFields],
    ) -> Any: ...


@dataclass(frozen=True)
class Gated:
    """The arguments of one `gated` decorator. Its strings are templates, which each call fills in."""

    sluice: Client
    action: str
    key: str
    ask: str | None
    lookup: Callable[..., Any] | None
    wait: bool
    fields: Mapping[str, Any]

    async def call(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        bound = inspect.signature(function).bind(*args, **kwargs)
        bound.apply_defaults()
        arguments = {name: value for name, value in bound.arguments.items() if name not in ("self", "cls")}
        key = _fill(self.key, bound)
        fields: Any = {name: _fill(value, bound) for name, value in self.fields.items()}
        if self.ask is not None:
            stakes: Any = {name: fields.get(name) for name in _SHARED_WITH_REVIEW} | {"budget_risk": fields.get("cost")}
            review = await self.sluice.ask(key, _fill(self.ask, bound), self.action, arguments, **stakes)
            if not review.approved:
                raise NotApproved(review)
            fields["review_id"] = review.id
        lookup = partial(self.lookup, *bound.args, **bound.kwargs) if self.lookup else None
        work = partial(function, *args, **kwargs)
        return await self.sluice.gate(key, self.action, arguments, work, lookup=lookup, wait=self.wait, **fields)


def _fill(template: Any, bound: inspect.BoundArguments) -> Any:
    if not isinstance(template, str):
        return template
    try:
        return template.format_map(bound.arguments)
    except KeyError as error:
        raise TypeError(f"{template!r} names {error}, which is not an argument of the gated function") from None
