package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	alertsInBatch = 100
	stormTraces   = 1000

	nativeAlert = `{"name": "VendorTimeout", "severity": "warning", "service": "render", ` +
		`"trace_id": "%032x", "labels": {"shot": "%d"}}`
	alertmanagerAlert = `{"labels": {"alertname": "VendorTimeout", "severity": "warning", "service": "render", ` +
		`"trace_id": "%032x", "shot": "%d"}}`
	alertmanagerSetUp = "route: {receiver: nobody, group_by: [trace_id]}\nreceivers: [{name: nobody}]\n"
)

// alertBatch returns a JSON list of distinct alerts, spread evenly over the traces.
func alertBatch(format string, n, traces int64) string {
	alerts := make([]string, alertsInBatch)
	for i := range alerts {
		number := n*alertsInBatch + int64(i)
		alerts[i] = fmt.Sprintf(format, 1+number%traces, number)
	}
	return "[" + strings.Join(alerts, ",") + "]"
}

func (s sluice) alertsOver(traces int64) work {
	return func(c conn, n int64) error {
		taken, err := c.do(s.agent, "POST", "/api/v1/alerts", `{"alerts": `+alertBatch(nativeAlert, n, traces)+"}")
		if err != nil {
			return err
		}
		if !strings.Contains(string(taken.body), fmt.Sprintf(`"accepted":%d,`, alertsInBatch)) {
			return fmt.Errorf("some alerts were rejected: %.300s", taken.body)
		}
		return nil
	}
}

func (b *bench) alerts() error {
	// Alertmanager is measured alone and then stopped, since it goes on working after its load ends.
	peerRate, peerErr := b.alertmanagerRate()
	b.stopAll()
	s, err := b.newSQLite()
	if err != nil {
		return err
	}
	rates, err := b.rates(load{s.alertsOver(stormTraces), []server{s.server}})
	if err != nil {
		return err
	}
	rate := rates[0] * alertsInBatch
	if peerErr != nil {
		mention("Alerts, durably", "%.0f/s; Alertmanager was not measured: %v", rate, peerErr)
	} else {
		mention("Alertmanager, in memory", "%.0f alerts/s", peerRate)
		figure := fmt.Sprintf("%.0f/s, %.2f of Alertmanager", rate, rate/peerRate)
		report("Alerts, durably", figure, "at least 0.25", rate >= 0.25*peerRate)
	}
	return decideInAStorm(s)
}

func (b *bench) alertmanagerRate() (float64, error) {
	program, err := exec.LookPath("prometheus-alertmanager")
	if err != nil {
		program = "alertmanager"
	}
	config := filepath.Join(b.dir, "alertmanager.yml")
	if err := os.WriteFile(config, []byte(alertmanagerSetUp), 0o600); err != nil {
		return 0, err
	}
	peer, err := b.start(program, "/-/ready", func(address string) []string {
		return []string{
			"--config.file", config,
			"--storage.path", filepath.Join(b.dir, "alertmanager"),
			"--web.listen-address", address,
			"--cluster.listen-address=",
		}
	})
	if err != nil {
		return 0, err
	}
	send := func(c conn, n int64) error {
		batch := alertBatch(alertmanagerAlert, n, stormTraces)
		_, err := c.do("Content-Type: application/json", "POST", "/api/v2/alerts", batch)
		return err
	}
	rates, err := b.rates(load{send, []server{peer}})
	if err != nil {
		return 0, err
	}
	return rates[0] * alertsInBatch, nil
}

func decideInAStorm(s sluice) error {
	ids, err := s.pendingReviews(200)
	if err != nil {
		return err
	}
	var over atomic.Bool
	var storm errgroup.Group
	storm.Go(func() error {
		_, err := drive([]server{s.server}, func() bool { return !over.Load() }, s.alertsOver(stormTraces))
		return err
	})
	var took []time.Duration
	err = s.decideEach(ids, func(_ int, sent time.Time) error {
		took = append(took, time.Since(sent))
		return nil
	})
	over.Store(true)
	if err := errors.Join(err, storm.Wait()); err != nil {
		return err
	}
	reportLatency("A decision during the storm", took, 100*time.Millisecond)
	return nil
}
