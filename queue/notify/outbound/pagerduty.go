package outbound

import (
	"cmp"
	"context"
)

// sendPagerDuty speaks the Events API, version 2.
func (s *Sender) sendPagerDuty(ctx context.Context, to Destination, l Letter) Result {
	event := object{"routing_key": to.Secret, "event_action": l.Page.Action, "dedup_key": l.Page.Key}
	if l.Page.Action == Trigger {
		event["client"] = "Sluice"
		event["client_url"] = l.Link(l.Path)
		event["links"] = []object{{"href": l.Link(l.Path), "text": "Open in Sluice"}}
		event["payload"] = object{
			"summary":        l.summary(),
			"severity":       cmp.Or(l.Severity, "warning"),
			"timestamp":      l.At,
			"source":         "sluice/" + l.Project,
			"class":          l.Type,
			"custom_details": object{"facts": l.plainFacts()},
		}
	}
	return s.postJSON(ctx, to.URL, event)
}
