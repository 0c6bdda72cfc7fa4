package intake

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/sluice-console/sluice/queue/incident"
)

// groupStatus is what the message says about its whole group. items are its alerts as sent, and offers as read.
func (w webhook) groupStatus(items []json.RawMessage, offers []incident.Offer) incident.GroupStatus {
	status := incident.GroupStatus{Group: w.group(), Truncated: w.truncatedAlerts > 0}
	if !w.resolvesGroup(offers) {
		return status
	}
	status.Resolved = true
	for _, item := range items {
		var alert struct{ EndsAt time.Time }
		if json.Unmarshal(item, &alert) == nil && alert.EndsAt.After(status.EndedAt) {
			status.EndedAt = alert.EndsAt
		}
	}
	return status
}

// resolvesGroup reports whether the message says that all its group has ended. Alertmanager works out a message's
// status from the alerts that it lists, but its reason from all of them. So a reason, if there is one, must agree.
func (w webhook) resolvesGroup(offers []incident.Offer) bool {
	if w.reason != "" && w.reason != "all alerts resolved" {
		return false
	}
	fires := func(offer incident.Offer) bool { return offer.Status == incident.Firing }
	return strings.EqualFold(w.status, string(incident.Ended)) && !slices.ContainsFunc(offers, fires)
}
