import pytest
from conftest import Project

from sluice import Refused, Sluice

POLICY = """
teams: {support: {}, managers: {}}
rules:
  - {name: refunds, when: action.name == "refund", team: support, escalate: [{after: 1h, team: managers}]}
"""


def test_a_review_reports_the_team_that_a_rule_or_the_request_named(project: Project, sluice: Sluice) -> None:
    project.admin("PUT", "/policy", POLICY)
    assert sluice.check("refund").team == "support"
    refund = sluice.submit("a", "Refund", "refund", team="managers")
    assert (refund.team, refund.escalated_to) == ("support", ["managers"])  # Nobody is in support.
    assert sluice.submit("b", "Hire", team="managers").team == "managers"
    assert sluice.submit("c", "Anybody").team is None
    with pytest.raises(Refused, match="legal"):
        sluice.submit("d", "Sue", team="legal")
