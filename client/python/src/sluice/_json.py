"""JSON that keeps every digit, since an approval is for exact arguments."""

import json
from collections.abc import Mapping
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Any
from uuid import UUID


class _SpeltFloat(float):
    """A float that Python would write another way, such as a reviewer's 12.50."""

    spelling: str


def _parse_float(text: str) -> float:
    if repr(float(text)) == text:
        return float(text)
    number = _SpeltFloat(text)
    number.spelling = text
    return number


def loads(data: bytes) -> Any:
    return json.loads(data, parse_float=_parse_float)


def exact(value: Any) -> Any:
    """Turn a float from `loads` into the Decimal that was written. Any other value stays as it is."""
    return Decimal(dumps(value)) if isinstance(value, float) else value


def dumps(value: Any) -> str:
    """Write a value, with a Decimal as an exact number and times as the API reads them."""
    if isinstance(value, _SpeltFloat):
        return value.spelling
    if isinstance(value, Decimal) and value.is_finite():
        return str(value)
    if isinstance(value, Mapping):
        return "{" + ",".join(f"{dumps(str(name))}:{dumps(item)}" for name, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ",".join(map(dumps, value)) + "]"
    return json.dumps(value, ensure_ascii=False, allow_nan=False, default=_as_text)


def _as_text(value: object) -> str:
    if isinstance(value, timedelta):
        return f"{value.total_seconds():f}s"
    if isinstance(value, datetime | date):
        return value.isoformat()
    if isinstance(value, UUID):
        return str(value)
    raise TypeError(f"Sluice takes JSON, and a {type(value).__name__} is not; convert it first")


def present(fields: Mapping[str, Any]) -> dict[str, Any]:
    """Leave out the fields that are None."""
    return {name: value for name, value in fields.items() if value is not None}
