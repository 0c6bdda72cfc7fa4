"""The Python client of Sluice: ask a person, pass the gate, fan out, raise alerts.

It is the one owner of retries, so do not wrap it in your own. Every call is safe to repeat;
the client repeats it while the server is away or overloaded, and honours Retry-After.
"""

from ._allowance import Allowance
from ._async import AsyncSluice
from ._attempt import Attempt, current_attempt
from ._check import Checked
from ._errors import NotApplied, NotApproved, Refused, SluiceError, Unreachable
from ._fields import AlertFields, Evidence, Field, FieldOption, GateFields, Question, ReviewFields, ReviewFilter
from ._review import Decision, Review
from ._sync import Sluice

__all__ = [
    "AlertFields",
    "Allowance",
    "AsyncSluice",
    "Attempt",
    "Checked",
    "Decision",
    "Evidence",
    "Field",
    "FieldOption",
    "GateFields",
    "NotApplied",
    "NotApproved",
    "Question",
    "Refused",
    "Review",
    "ReviewFields",
    "ReviewFilter",
    "Sluice",
    "SluiceError",
    "Unreachable",
    "current_attempt",
]
