package api

import (
	"reflect"

	"github.com/sluice-console/sluice/queue/incident"
	"github.com/sluice-console/sluice/web/intake"
)

// alertBatch only describes the body: its alerts are read one by one.
type alertBatch struct {
	Alerts []incident.Notice `json:"alerts"`
}

func (a *API) routeAlerts() {
	route(a, op{
		route:   "POST /alerts",
		id:      "send-alerts",
		tag:     incidentsTag,
		summary: "Send alerts",
		detail:  "Up to 16 MiB and 50,000 alerts. One with a fault is listed in rejected, and the rest are taken.",
	}, a.sendAlerts)
	a.huma.OpenAPI().Paths[Prefix+"/alerts"].Post.RequestBody.Content = a.content(reflect.TypeFor[alertBatch]())
	route(a, op{
		route:   "POST /alerts/alertmanager",
		id:      "send-alertmanager-webhook",
		tag:     incidentsTag,
		summary: "Take a webhook from Alertmanager or Grafana",
		detail: "The token may also be the password of basic authentication. Unknown fields are ignored. " +
			"An odd alert is kept, trimmed if need be, and its summary says so.",
	},
		a.sendAlertWebhook)
}

func (a *API) sendAlerts(c *call, _ none, body rawBody) (incident.Receipt, error) {
	offers, err := intake.ParseAlerts(body)
	if err != nil {
		return incident.Receipt{}, err
	}
	return a.q.Incidents.Receive(c.ctx, c.actor, offers)
}

func (a *API) sendAlertWebhook(c *call, _ none, body rawBody) (incident.Receipt, error) {
	offers, group, err := intake.ParseWebhookWithGroup(body, a.q.Store.Now())
	if err != nil {
		return incident.Receipt{}, err
	}
	// The request's trace is that of one delivery. Using it would separate an alert from its own repeats.
	c.actor.Trace = ""
	receipt, err := a.q.Incidents.Receive(c.ctx, c.actor, offers)
	if err != nil {
		return incident.Receipt{}, err
	}
	return receipt, a.q.Incidents.ReceiveGroupStatus(c.ctx, c.actor, group)
}
