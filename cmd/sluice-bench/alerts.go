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
		return s.sendAlerts(c, alertBatch(nativeAlert, n, traces), alertsInBatch)
	}
}

// alertLoad is a stream of batches, and the share of Alertmanager's rate at which Sluice should take it.
type alertLoad struct {
	name   string
	target float64
	batch  func(n int64) int64 // picks the batch that the nth request sends
}

var alertLoads = []alertLoad{
	{"New alerts", 0.3, func(n int64) int64 { return n }},
	{"The same 1,000 alerts", 0.6, func(n int64) int64 { return n % (1000 / alertsInBatch) }},
}

func (b *bench) alerts() error {
	for _, l := range alertLoads {
		if err := b.compareWithAlertmanager(l); err != nil {
			return err
		}
	}
	for _, measure := range []func() error{b.decideInAStorm, b.largeRepeats, b.chains} {
		if err := measure(); err != nil {
			return err
		}
		b.stopAll()
	}
	return nil
}

// compareWithAlertmanager runs each server alone, since Alertmanager goes on working after its load ends.
func (b *bench) compareWithAlertmanager(l alertLoad) error {
	defer b.stopAll()
	peerRate, peerErr := b.alertmanagerRate(l)
	b.stopAll()
	s, err := b.newSQLite()
	if err != nil {
		return err
	}
	send := s.alertsOver(stormTraces)
	rates, err := b.rates(load{func(c conn, n int64) error { return send(c, l.batch(n)) }, []server{s.server}})
	if err != nil {
		return err
	}
	rate := rates[0] * alertsInBatch
	if peerErr != nil {
		mention(l.name+", durably", "%.0f/s; Alertmanager was not measured: %v", rate, peerErr)
		return nil
	}
	figure := fmt.Sprintf("%.0f/s, %.2f of Alertmanager's %.0f/s in memory", rate, rate/peerRate, peerRate)
	report(l.name+", durably", figure, fmt.Sprint("at least ", l.target), rate >= l.target*peerRate)
	return nil
}

func (b *bench) alertmanagerRate(l alertLoad) (float64, error) {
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
		batch := alertBatch(alertmanagerAlert, l.batch(n), stormTraces)
		_, err := c.do("Content-Type: application/json", "POST", "/api/v2/alerts", batch)
		return err
	}
	rates, err := b.rates(load{send, []server{peer}})
	if err != nil {
		return 0, err
	}
	return rates[0] * alertsInBatch, nil
}

func (b *bench) decideInAStorm() error {
	s, err := b.newSQLite()
	if err != nil {
		return err
	}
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
