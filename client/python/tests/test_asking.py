from decimal import Decimal

import pytest
from conftest import Project

from sluice import Question, Refused, Review, Sluice
from sluice._runtime import in_thread


def test_an_answer_keeps_every_digit_and_is_no_approval(project: Project, sluice: Sluice) -> None:
    picture = sluice.upload("a.svg", b"<svg/>")
    question: Question = {
        "fields": [
            {"name": "cover", "type": "choice", "required": True, "options": [{"id": "a", "file": picture}]},
            {"name": "price", "type": "number"},
        ]
    }
    waiting = in_thread(lambda: sluice.ask("cover", "Which cover?", question=question))
    ballot = '{"choice": "answer", "answer": {"cover": "a", "price": 12345678901234567890.10}}'
    project.admin("POST", f"/reviews/{project.pending()[0]['id']}/decision", ballot)
    review = waiting.result()
    assert review.answer == {"cover": "a", "price": Decimal("12345678901234567890.10")}
    assert review.ending == "answered by dana"
    assert not review
    with pytest.raises(Refused, match="key_reused"):
        sluice.ask("cover", "Which cover?", question={"fields": question["fields"][:1]})


def test_a_program_that_starts_again_takes_the_same_path_through_its_revisions(
    project: Project, sluice: Sluice
) -> None:
    def propose() -> Review:
        first = sluice.ask("pay/1", "Pay", "pay", {"amount": 100}, revisable=True)
        assert first.sent_back
        assert first.answer is None
        assert first.ending == "sent back by dana: half"
        return sluice.ask("pay/2", "Pay", "pay", {"amount": 50}, supersedes=first.id)

    waiting = in_thread(propose)
    project.decide(project.pending()[0], "request_changes", note="half")
    project.decide(project.pending()[0], "approve")
    assert waiting.result().approved
    assert propose().id == waiting.result().id
