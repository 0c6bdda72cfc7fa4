package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// sendAlerts posts a JSON list of alerts, and fails unless all count of them are accepted.
func (s sluice) sendAlerts(c conn, list string, count int) error {
	taken, err := c.do(s.agent, "POST", "/api/v1/alerts", `{"alerts": `+list+"}")
	if err != nil {
		return err
	}
	if !strings.Contains(string(taken.body), fmt.Sprintf(`"accepted":%d,`, count)) {
		return fmt.Errorf("some alerts were rejected: %.300s", taken.body)
	}
	return nil
}

// sendOnce sends count alerts in one request, and times it.
func (s sluice) sendOnce(count int, alert func(n int) string) (time.Duration, error) {
	alerts := make([]string, count)
	for n := range alerts {
		alerts[n] = alert(n)
	}
	list := "[" + strings.Join(alerts, ",") + "]"
	c, err := s.dial()
	if err != nil {
		return 0, err
	}
	defer c.Close()
	return timed(func() error { return s.sendAlerts(c, list, count) })
}

// largeAlert has 30 kB of labels.
func largeAlert(n int) string {
	labels := fmt.Sprintf(`"number": "%d"`, n)
	for label := range 30 {
		labels += fmt.Sprintf(`, "label%d": "%s"`, label, strings.Repeat("x", 1000))
	}
	return `{"name": "Large", "trace_id": "large", "labels": {` + labels + `}}`
}

// largeRepeats measures how much a database grows when one batch of large alerts is sent 25 times.
func (b *bench) largeRepeats() error {
	const alerts, repeats = 500, 24
	dir, err := os.MkdirTemp(b.dir, "data")
	if err != nil {
		return err
	}
	s, err := b.newSluice("--data", dir)
	if err != nil {
		return err
	}
	// The server is stopped each time, which moves all that it wrote into the one file.
	sizeAfter := func(batches int) (int64, error) {
		for range batches {
			if _, err := s.sendOnce(alerts, largeAlert); err != nil {
				return 0, err
			}
		}
		b.stopAll()
		file, err := os.Stat(filepath.Join(dir, "sluice.db"))
		if err != nil {
			return 0, err
		}
		return file.Size(), nil
	}
	first, err := sizeAfter(1)
	if err != nil {
		return err
	}
	s.server, err = b.serve(s.database)
	if err != nil {
		return err
	}
	last, err := sizeAfter(repeats)
	if err != nil {
		return err
	}
	each := (last - first) / (alerts * repeats)
	figure := fmt.Sprintf("%d bytes; %.1f MB after one batch, %.1f after 25", each, float64(first)/1e6, float64(last)/1e6)
	report("A repeat of a 30 kB alert", figure, "under 100 bytes", each < 100)
	return nil
}

// childFirst gives the alerts that link a chain of traces, from its last trace up to its first.
func childFirst(links int) func(n int) string {
	return func(n int) string {
		const format = `{"name": "Slow", "trace_id": "chain%d-%d", "root_trace_id": "chain%[1]d-%[3]d"}`
		return fmt.Sprintf(format, links, links-n, links-n-1)
	}
}

// chains compares two chains of trace links. The longer would take four times as long if the cost were quadratic.
func (b *bench) chains() error {
	s, err := b.newSQLite()
	if err != nil {
		return err
	}
	short, err := s.sendOnce(2000, childFirst(2000))
	if err != nil {
		return err
	}
	long, err := s.sendOnce(4000, childFirst(4000))
	if err != nil {
		return err
	}
	ratio := long.Seconds() / short.Seconds()
	figure := fmt.Sprintf("2,000 in %.2f s, 4,000 in %.2f s: %.1f times", short.Seconds(), long.Seconds(), ratio)
	report("Trace links, child first", figure, "under 2.5 times", ratio < 2.5)
	return nil
}

// incidentHolds measures how long large batches of alerts, a large merge and a large resolve keep the writer.
func (b *bench) incidentHolds(database string, s sluice) error {
	many := min(20_000, b.Large)
	send := func(count int, alert func(n int) string) func() error {
		return func() error {
			_, err := s.sendOnce(count, alert)
			return err
		}
	}
	onTwoTraces := func(n int) string {
		return fmt.Sprintf(`{"name": "Slow", "trace_id": "half-%d", "labels": {"shot": "%d"}}`, n%2, n)
	}
	onItsOwnTrace := func(n int) string { return fmt.Sprintf(`{"name": "Down", "trace_id": "alone-%d"}`, n) }
	joiningTheTwo := func(int) string { return `{"name": "Slow", "trace_id": "half-1", "root_trace_id": "half-0"}` }

	for _, step := range []struct {
		name    string
		count   int
		unit    string
		command func() error
	}{
		{"A batch of alerts", many, "alerts", send(many, onTwoTraces)},
		{"Merging incidents", many, "alerts", send(1, joiningTheTwo)},
		{"Resolving an incident", many, "alerts", func() error { return s.resolveIncidentOf("half-0") }},
		{"Large alerts", 500, "alerts", send(500, largeAlert)},
		{"Opening incidents", many / 10, "incidents", send(many/10, onItsOwnTrace)},
		{"A chain of links", many / 10, "links", send(many/10, childFirst(many/10))},
	} {
		size := fmt.Sprint(step.count, " ", step.unit)
		if err := s.reportHold(database+", "+step.name, size, step.command); err != nil {
			return fmt.Errorf("%s: %w", step.name, err)
		}
	}
	return nil
}

func (s sluice) resolveIncidentOf(trace string) error {
	found, err := s.once(s.person, "GET", "/api/v1/incidents?root_trace_id="+trace, "")
	if err != nil {
		return err
	}
	_, err = s.once(s.person, "POST", "/api/v1/incidents/"+found.field("id")+"/resolve", "{}")
	return err
}
