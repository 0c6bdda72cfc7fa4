package intake_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/sluice-console/sluice/client"
)

// sendGroup sends a message of Alertmanager's that lists the alerts of some hosts, all with the message's status.
func (f fixture) sendGroup(status, reason string, truncated int, hosts ...string) {
	f.T.Helper()
	alerts := []map[string]any{}
	for _, host := range hosts {
		alert := map[string]any{
			"status":   status,
			"labels":   map[string]string{"alertname": "DiskFull", "host": host, "root_trace_id": "None"},
			"startsAt": f.Clock.Now().Add(-time.Hour),
		}
		if status == "resolved" {
			alert["endsAt"] = f.Clock.Now()
		}
		alerts = append(alerts, alert)
	}
	message := map[string]any{"status": status, "groupKey": "disks", "truncatedAlerts": truncated, "alerts": alerts}
	if reason != "" {
		message["notification_reason"] = reason
	}
	f.sender().Post("/api/v1/alerts/alertmanager", message).Want(http.StatusOK)
}

func TestATruncatedWebhookResolvesItsGroupOnlyIfItSaysSo(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		expect := func(state client.IncidentState, firing int) {
			t.Helper()
			if got := f.incidents(); len(got) != 1 || got[0].State != state || got[0].FiringCount != firing {
				t.Fatalf("want one that is %s with %d firing, got %+v", state, firing, got)
			}
		}
		f.sendGroup("firing", "", 0, "a", "b", "c")
		f.sendGroup("resolved", "", 0, "a") // The others are silenced at the sender.
		expect(client.IncidentOpen, 2)
		f.sendGroup("firing", "", 1, "b")
		expect(client.IncidentOpen, 2)
		f.sendGroup("resolved", "", 1, "b")
		expect(client.IncidentResolved, 0)

		f.Clock.Advance(2 * time.Minute)
		f.sendGroup("firing", "first notification", 0, "a", "b", "c")
		f.sendGroup("resolved", "some alerts resolved", 2, "a")
		expect(client.IncidentOpen, 2)
		f.sendGroup("resolved", "all alerts resolved", 1, "b")
		expect(client.IncidentResolved, 0)
	})
}
