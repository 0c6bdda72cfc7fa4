"""What can go wrong."""

from typing import Any

from ._review import Review


class SluiceError(Exception):
    """The base of every error that the client raises."""


class Unreachable(SluiceError):
    """The server gave no whole answer for as long as the client's patience lasted."""


class Refused(SluiceError):
    """Sluice said no. Go by `code`, which is stable; `problem` has the members that only some refusals carry."""

    def __init__(self, status: int, problem: dict[str, Any], retry_after: float = 0) -> None:
        super().__init__(status, problem, retry_after)
        self.status = status
        self.problem = problem
        self.code: str = problem["code"]
        self.retry_after = retry_after

    def __str__(self) -> str:
        return f"{self.problem.get('detail')} ({self.code})"


class NotApproved(SluiceError):
    """Work needed an approval, and its review ended otherwise."""

    def __init__(self, review: Review) -> None:
        super().__init__(review)
        self.review = review

    def __str__(self) -> str:
        return f"{self.review.title}: {self.review.ending}"


class NotApplied(Exception):
    """Raise this from gated work when the effect surely did not happen, as after a vendor's clear refusal.

    Any other exception leaves the outcome unknown.
    """
