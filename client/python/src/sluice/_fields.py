"""The optional fields of each call. They have the API's names, and its reference describes them."""

from collections.abc import Mapping, Sequence
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Any, Literal, Required, TypedDict

Money = str | Decimal | int | float
Duration = str | timedelta
Irreversibility = Literal["irreversible", "costly", "reversible"]


class Evidence(TypedDict, total=False):
    """Something for a reviewer to look at. A file's content is an ID from `upload`."""

    label: str
    type: Literal["text", "markdown", "json", "diff", "link", "file", "media"]
    content: Required[Any]


class FieldOption(TypedDict, total=False):
    """One of the values that a choice offers. `file` is an ID from `upload`, and a picture is shown as the button."""

    id: Required[str]
    label: str
    file: str


class Field(TypedDict, total=False):
    """One value that a question asks for. `name` is its key in the answer."""

    name: Required[str]
    type: Required[Literal["text", "number", "boolean", "date", "choice"]]
    label: str
    required: bool
    multiple: bool
    options: Sequence[FieldOption]


class Question(TypedDict):
    """The values to ask a person for, in the place of an action."""

    fields: Sequence[Field]


class Origin(TypedDict, total=False):
    run_id: str
    trace_id: str
    root_trace_id: str


class Stakes(Origin, total=False):
    irreversibility: Irreversibility
    deadline: datetime | str
    blocks: int
    inputs: Mapping[str, str]


class ReviewFields(Stakes, total=False):
    """What a review can say besides its key, title and action."""

    summary: str
    category: str
    team: str
    timeout: Duration
    on_deadline: Literal["expire", "escalate"]
    budget_risk: Money
    requested_by: str
    editable: bool
    choices: Sequence[Mapping[str, str]]
    admission: str
    valid_for: Duration
    metadata: Any
    facts: Mapping[str, Any]
    evidence: Sequence[Evidence]
    question: Question
    revisable: bool
    supersedes: str | None


class GateFields(Stakes, total=False):
    """What a call to the gate can say besides its key and action."""

    review_id: str
    budget: str
    cost: Money
    vendor: str
    fallback_for: str
    compensates: str
    recovery: Literal["none", "lookup", "idempotent"]
    key_valid_for: Duration
    max_attempts: int
    lease: Duration


class AlertFields(Origin, total=False):
    """What an alert can say besides its name. Its name, service and labels make it that alert."""

    status: Literal["firing", "resolved"]
    severity: Literal["info", "warning", "critical"]
    summary: str
    service: str
    labels: Mapping[str, str]
    starts_at: datetime | str
    runbook_url: str
    group: str


class ReviewFilter(TypedDict, total=False):
    """What picks reviews. `from_` is the API's `from`. A datetime needs a time zone."""

    state: str
    kind: str
    category: str
    team: str  # its own or one that it was escalated to; "-" picks the reviews with none
    run_id: str
    key: str
    q: str
    agent: str
    owner: str
    action: str
    decider: str
    outcome: Literal["approved", "rejected", "answered", "expired", "cancelled", "stale"]
    min_amount: Money
    max_amount: Money
    from_: datetime | date | str
    to: datetime | date | str
