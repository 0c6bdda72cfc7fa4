package intake

import (
	"cmp"
	"strings"

	"github.com/sluice-console/sluice/queue/incident"
)

// stateReason is why Grafana put the alert in its state, if the rule's own condition is not why.
func (a *webhookAlert) stateReason() string {
	return strings.ReplaceAll(a.Annotations["grafana_state_reason"], " ", "")
}

// unmeasuredSummary is the summary for an alert that says only that Grafana could not measure, and otherwise "".
// Such an alert has the annotations of its rule, which describe a fault that nobody has seen. It has a name of its own
// by default, and the rule's name if the rule is set to fire in that case.
func (a *webhookAlert) unmeasuredSummary(status incident.Status) string {
	name := a.Labels["alertname"]
	rule := cmp.Or(a.Labels["rulename"], name)
	firesFor := func(reason string) bool { return status == incident.Firing && a.stateReason() == reason }
	switch {
	case name == "DatasourceNoData", firesFor("NoData"):
		return "Grafana has no data for the rule “" + rule + "”"
	case name == "DatasourceError", firesFor("Error"):
		return "Grafana could not evaluate the rule “" + rule + "”"
	default:
		return ""
	}
}

// unmeasuredEnds gives the reasons for which Grafana resolves an alert that it has not seen recover.
var unmeasuredEnds = map[string]string{
	"NoData":        "it had no data",
	"Error":         "it could not evaluate the rule",
	"MissingSeries": "its series disappeared",
	"Paused":        "its rule was paused",
	"RuleDeleted":   "its rule was deleted",
	"Updated":       "its rule was changed",
}

func (a *webhookAlert) remarkOnUnmeasuredEnd(status incident.Status) {
	if why := unmeasuredEnds[a.stateReason()]; why != "" && status == incident.Ended {
		a.remark("Grafana resolved this because " + why + ", and has not measured a recovery.")
	}
}
