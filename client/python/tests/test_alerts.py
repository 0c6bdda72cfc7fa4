import pytest
from conftest import Project

from sluice import Refused, Sluice


def test_alerts_of_one_root_become_one_incident(project: Project, sluice: Sluice) -> None:
    sluice.alert("VendorTimeout", severity="critical", root_trace_id="run-7")
    sluice.alert("QueueDeep", root_trace_id="run-7")
    sluice.alert("QueueDeep", root_trace_id="run-7", status="resolved")
    [incident] = project.items("/incidents")
    assert (incident["severity"], incident["alert_count"], incident["firing_count"]) == ("critical", 2, 1)


def test_a_rejected_alert_is_an_error(sluice: Sluice) -> None:
    with pytest.raises(Refused, match="runbook_url"):
        sluice.alert("VendorTimeout", runbook_url="the wiki")
