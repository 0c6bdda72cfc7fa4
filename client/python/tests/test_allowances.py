from datetime import timedelta
from decimal import Decimal

import pytest
from conftest import Project

from sluice import Refused, Review, Sluice


def test_an_allowance_approves_until_it_is_revoked(project: Project, sluice: Sluice) -> None:
    person = Sluice(project.url, project.admin_token)

    def refund(key: str) -> Review:
        return sluice.submit(key, "Refund", "refund", {"customer": 7, "order": key}, run_id="day", budget_risk="4")

    first = refund("a")
    with pytest.raises(Refused, match="needs a total"):
        person.allow(first, "1h", same=["customer"])
    given = person.allow(first, timedelta(hours=1), count=3, total=Decimal(10), same=["customer"])

    second = refund("b")
    assert second.allowance_id == given.id
    assert second.ending == f"approved under {given.by}'s allowance"
    [left] = sluice.allowances(run_id="day")
    assert (left.same, left.used, left.count_left, left.total_left) == (["customer"], 1, 2, Decimal(6))

    assert person.revoke_allowance(given).state == "revoked"
    assert not sluice.review(second)
    assert refund("c").state == "pending"
    assert (len(sluice.allowances()), len(sluice.allowances(ended=True))) == (0, 1)
