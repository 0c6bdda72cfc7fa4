package intake_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/queue/incident"
	"github.com/sluice-console/sluice/web/intake"
)

const webhookPath = "/api/v1/alerts/alertmanager"

func webhookOf(group, status string, alerts ...string) string {
	return fmt.Sprintf(`{"groupKey": %q, "status": %q, "alerts": [%s]}`, group, status, strings.Join(alerts, ","))
}

// diskFull is an alert with more labels and more fields, each of which starts with a comma.
func diskFull(labels, fields string) string {
	return `{"labels": {"alertname": "DiskFull", "severity": "critical"` + labels + `}` + fields + `}`
}

func numberedLabels(count int) string {
	var labels strings.Builder
	for i := range count {
		fmt.Fprintf(&labels, `, "l%05d": "a value that takes some room, and then some"`, i)
	}
	return labels.String()
}

func (f fixture) incidentOf(group string) client.Incident {
	f.T.Helper()
	for _, i := range f.incidents() {
		if i.Group == group {
			return i
		}
	}
	f.T.Fatalf("the group %q has no incident", group)
	return client.Incident{}
}

func TestAnOddAlertIsKeptSaysSoAndResolves(t *testing.T) {
	long := strings.Repeat("é", 3000)
	cases := []struct{ name, alert, remark string }{
		{"no label name", diskFull(`, "": "x", " ": "y"`, ""), "A label had no name."},
		{"a long label", diskFull(`, "query": "`+long+`"`, ""), "A label was trimmed"},
		{"clashing names", diskFull(`, "a b": "1", "a\nb": "2", "a b ": "3"`, ""), "A label was trimmed"},
		{"many labels", diskFull(numberedLabels(150), ""), "too many labels, so"},
		{"countless labels", diskFull(numberedLabels(10_050), ""), "too many labels to read"},
		{"a number", diskFull(`, "port": 443, "up": false`, ""), "One of its labels was not text."},
		{"odd annotations", diskFull("", `, "annotations": []`), "Its annotations were left out"},
		{"a time in words", diskFull("", `, "startsAt": "yesterday"`), "Its startsAt was left out"},
		{"a time in numbers", diskFull("", `, "startsAt": 1799139600`), "Its startsAt was left out"},
		{"an early time", diskFull("", `, "startsAt": "1969-12-31T23:59:59Z"`), "Its startsAt was left out"},
		{"another status", diskFull("", `, "status": "alerting"`), "neither firing nor resolved"},
	}
	eachFixture(t, func(t *testing.T, f fixture) {
		for _, c := range cases {
			f.sender().Post(webhookPath, webhookOf(c.name, "firing", c.alert, c.alert)).Want(http.StatusOK, `"accepted":2`)
			i := f.incidentOf(c.name)
			if i.Title != "DiskFull" || i.Severity != client.SeverityCritical || i.FiringCount != 1 {
				t.Errorf("%s: got %+v", c.name, i)
			}
			f.WithToken(f.operator).Get("/api/v1/incidents/"+i.ID+"/alerts").Want(http.StatusOK, "Note from Sluice", c.remark)
			f.sender().Post(webhookPath, webhookOf(c.name, "resolved", c.alert)).Want(http.StatusOK, `"accepted":1`)
			if i := f.incidentOf(c.name); i.State != client.IncidentResolved || i.AlertCount != 1 {
				t.Errorf("%s: once resolved, got %+v", c.name, i)
			}
		}
		nameless := webhookOf("nameless", "pending", `{}`, `null`, `7`, `{"labels": "none"}`)
		f.sender().Post(webhookPath, nameless).Want(http.StatusOK, `"accepted":4`)
		if i := f.incidentOf("nameless"); i.Title != "Unnamed alert" || i.State != client.IncidentOpen {
			t.Errorf("got %+v", i)
		}
	})
}

func parseOne(t *testing.T, status, alert string) incident.Notice {
	t.Helper()
	offers, err := intake.ParseWebhook([]byte(webhookOf("g", status, alert)), now)
	if err != nil {
		t.Fatal(err)
	}
	if err := offers[0].Validate(); err != nil {
		t.Fatal(err)
	}
	return offers[0].Notice
}

func TestAlertsThatDifferOnlyInWhatIsTrimmedStayApart(t *testing.T) {
	for _, labels := range []string{`, "": "%s"`, `, "a b": "1", "a\tb": "%s"`, numberedLabels(150) + `, "z": "%s"`} {
		one := parseOne(t, "firing", diskFull(fmt.Sprintf(labels, "one"), ""))
		two := parseOne(t, "firing", diskFull(fmt.Sprintf(labels, "two"), ""))
		if fmt.Sprint(one.Labels) == fmt.Sprint(two.Labels) {
			t.Errorf("both have the labels %v", one.Labels)
		}
	}
}

func TestAnAlertAtTheLimitsOrWithManyValuesIsLeftAsItIs(t *testing.T) {
	values := `, "values": {"A": 1` + numberedLabels(10_050) + `}`
	n := parseOne(t, "firing", diskFull(numberedLabels(incident.MaxLabels-1), values))
	if n.Summary != "" || len(n.Labels) != incident.MaxLabels || n.Labels["severity"] != "critical" {
		t.Errorf("it has %d labels, and the summary %q", len(n.Labels), n.Summary)
	}
}

func fromGrafana(name, labels, reason string) string {
	return `{"labels": {"alertname": "` + name + `"` + labels + `},
		"annotations": {"summary": "Checkout is down", "grafana_state_reason": "` + reason + `"}}`
}

func TestGrafanasFailureToMeasureIsNotTitledAsTheFault(t *testing.T) {
	const rule = `, "rulename": "Checkout"`
	const noData = "Grafana has no data for the rule “Checkout”"
	const failed = "Grafana could not evaluate the rule “Checkout”"
	eachFixture(t, func(t *testing.T, f fixture) {
		for i, c := range []struct{ alert, title string }{
			{fromGrafana("DatasourceNoData", rule, ""), noData},
			{fromGrafana("DatasourceError", rule, ""), failed},
			{fromGrafana("Checkout", "", "NoData"), noData},
			{fromGrafana("Checkout", "", "Error"), failed},
			{fromGrafana("Checkout", "", "NoData, KeepLast"), "Checkout is down"}, // as it was when last measured
			{fromGrafana("Checkout", "", ""), "Checkout is down"},
		} {
			f.sender().Post(webhookPath, webhookOf(fmt.Sprint(i), "firing", c.alert)).Want(http.StatusOK)
			if got := f.incidentOf(fmt.Sprint(i)); got.Title != c.title || got.State != client.IncidentOpen {
				t.Errorf("%s gave %+v", c.alert, got)
			}
		}
	})
}

func TestAResolveThatGrafanaDidNotMeasureSaysSo(t *testing.T) {
	for reason, said := range map[string]bool{"MissingSeries": true, "No Data": true, "Paused": true, "": false} {
		n := parseOne(t, "resolved", fromGrafana("Checkout", "", reason))
		if n.Status != incident.Ended || strings.Contains(n.Summary, "has not measured a recovery") != said {
			t.Errorf("for the reason %q, got %+v", reason, n)
		}
	}
}
