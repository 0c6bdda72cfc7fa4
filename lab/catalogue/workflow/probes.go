package workflow

import (
	"context"
	"encoding/json"
	"os"

	"github.com/sluice-console/sluice/client"
)

// audit prints the IDs of the vendor's effects that Sluice has no record of.
func (w Workflow) audit(ctx context.Context) error {
	known := map[string]bool{}
	for action, err := range w.Sluice.Actions(ctx, client.ActionFilter{RunID: w.RunID, State: client.Succeeded}) {
		if err != nil {
			return err
		}
		known[action.RemoteID] = true
	}
	records, err := w.records(ctx)
	if err != nil {
		return err
	}
	missing := []string{}
	for _, effect := range records.Effects {
		if !known[effect.ID] {
			missing = append(missing, effect.ID)
		}
	}
	return json.NewEncoder(os.Stdout).Encode(missing)
}

// listAlerts prints the alerts in the incidents of the run's trace.
func (w Workflow) listAlerts(ctx context.Context) error {
	alerts := []any{}
	for incident, err := range w.Sluice.Incidents(ctx, client.IncidentFilter{State: "all", RootTraceID: w.TraceID}) {
		if err != nil {
			return err
		}
		for alert, err := range w.Sluice.IncidentAlerts(ctx, incident.ID) {
			if err != nil {
				return err
			}
			alerts = append(alerts, alert)
		}
	}
	return json.NewEncoder(os.Stdout).Encode(alerts)
}
