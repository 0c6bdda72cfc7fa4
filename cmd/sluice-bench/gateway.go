package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/sluice-console/sluice/internal/money"
)

const upstreamsFile = `upstreams:
  models:
    kind: openai
    url: http://%[1]s/v1
    headers: {Authorization: Bearer a-key-for-the-benchmark}
    budget: models
    prices: {small: {input: "1", output: "5"}}
  shop:
    kind: http
    url: http://%[1]s
    headers: {Authorization: Bearer a-key-for-the-benchmark}
    routes: [{match: "GET /v1/orders/{id}", read_only: true}]
`

const (
	// callCost is the vendor's usage at those prices.
	callCost money.Amount = 300*1 + 20*5

	jsonHeader   = "\r\nContent-Type: application/json"
	meteredPath  = "/gateway/models/chat/completions"
	timedCalls   = 500
	openStreams  = 1000
	streamsLimit = 300 // megabytes
)

// chatRequest has a prompt of about size bytes.
func chatRequest(size int, stream bool) string {
	const sentence = "Where is my parcel? "
	const format = `{"model":"small","max_tokens":200,"stream":%t,"messages":[{"role":"user","content":"%s"}]}`
	return fmt.Sprintf(format, stream, strings.Repeat(sentence, size/len(sentence)))
}

func (b *bench) gateway() error {
	vendor, err := b.startVendor()
	if err != nil {
		return err
	}
	s, err := b.newGateway(vendor)
	if err != nil {
		return err
	}
	if err := b.meteredCalls(s, vendor); err != nil {
		return err
	}
	if err := b.readOnlyCalls(s, vendor); err != nil {
		return err
	}
	return b.manyStreams(vendor)
}

// newGateway serves a new project with the vendor behind it, and a budget that has a ceiling for each run.
func (b *bench) newGateway(vendor server) (sluice, error) {
	dir, err := os.MkdirTemp(b.dir, "data")
	if err != nil {
		return sluice{}, err
	}
	file := filepath.Join(b.dir, "upstreams.yaml")
	if err := os.WriteFile(file, fmt.Appendf(nil, upstreamsFile, vendor.address), 0o600); err != nil {
		return sluice{}, err
	}
	s, err := b.newSluiceWith([]string{"--data", dir}, "--upstreams", file)
	if err != nil {
		return sluice{}, err
	}
	_, err = s.once(s.person, "POST", "/api/v1/budgets", `{"name": "models", "ceiling": 1000000, "run_ceiling": 1000}`)
	return s, err
}

// inRun is the header of the agent's nth model call. A run has twenty calls.
func (s sluice) inRun(n int64) string {
	return fmt.Sprintf("%s%s\r\nSluice-Run-Id: run-%d", s.agent, jsonHeader, n/20)
}

// wantCharged checks that the figures are for calls that were really metered.
func (s sluice) wantCharged(calls int64) error {
	b, err := s.once(s.person, "GET", "/api/v1/budgets/models", "")
	if err != nil {
		return err
	}
	if want := (money.Amount(calls) * callCost).String(); b.field("spent") != want || b.field("held") != "0.00" {
		return fmt.Errorf("%d calls spent %s and hold %s, want %s spent", calls, b.field("spent"), b.field("held"), want)
	}
	return nil
}

func (b *bench) meteredCalls(s sluice, vendor server) error {
	request := chatRequest(1000, false)
	var calls atomic.Int64
	metered := load{on: []server{s.server}, do: func(c conn, n int64) error {
		calls.Add(1)
		_, err := c.do(s.inRun(n), "POST", meteredPath, request)
		return err
	}}
	// The vendor ignores these headers, so the same call serves for it and for Portkey.
	header := bearer("a-key") + jsonHeader + "\r\nX-Portkey-Provider: openai" +
		"\r\nX-Portkey-Custom-Host: http://" + vendor.address + "/v1"
	unmetered := func(c conn, _ int64) error {
		_, err := c.do(header, "POST", "/v1/chat/completions", request)
		return err
	}
	loads := []load{metered}
	portkey, peerErr := b.startPortkey()
	if peerErr == nil {
		loads = append(loads, load{unmetered, []server{portkey}})
	}
	rates, err := b.rates(loads...)
	if err != nil {
		return err
	}
	floor, err := b.startFloorProxy(vendor)
	if err != nil {
		return err
	}
	medians, err := medianTimes(append([]load{{unmetered, []server{vendor}}, {unmetered, []server{floor}}}, loads...))
	if err != nil {
		return err
	}
	if err := s.wantCharged(calls.Load()); err != nil {
		return err
	}

	added := medians[2] - medians[0]
	addedFigure := ms(added) + " at the median"
	if peerErr != nil {
		mention("Metered model calls, durably", "%.0f/s; Portkey was not measured: %v", rates[0], peerErr)
	} else {
		figure := fmt.Sprintf("%.0f/s, %.2f of Portkey's %.0f/s with no record", rates[0], rates[0]/rates[1], rates[1])
		report("Metered model calls, durably", figure, "at least 1.5", rates[0] >= 1.5*rates[1])
		addedFigure += "; Portkey adds " + ms(medians[3]-medians[0])
	}
	report("Added to one model call", addedFigure, "at most 2 ms", added <= 2*time.Millisecond)
	mention("Added by the floor", "%s, for a bare proxy with two commits of one row", ms(medians[1]-medians[0]))
	return nil
}

// medianTimes times each load's work on one connection. The loads take turns, so that noise falls on all alike.
func medianTimes(loads []load) ([]time.Duration, error) {
	const turns = 5
	times := make([][]time.Duration, len(loads))
	for range turns {
		for i, l := range loads {
			took, err := timeEach(l, timedCalls/turns)
			if err != nil {
				return nil, err
			}
			times[i] = append(times[i], took...)
		}
	}
	medians := make([]time.Duration, len(loads))
	for i := range loads {
		medians[i] = percentile(times[i], 50)
	}
	return medians, nil
}

func timeEach(l load, count int) ([]time.Duration, error) {
	c, err := l.on[0].dial()
	if err != nil {
		return nil, err
	}
	defer c.Close()
	times := make([]time.Duration, count)
	for i := range times {
		times[i], err = timed(func() error { return l.do(c, serial.Add(1)) })
		if err != nil {
			return nil, err
		}
	}
	return times, nil
}

func (b *bench) readOnlyCalls(s sluice, vendor server) error {
	readOrder := func(prefix string) work {
		return func(c conn, n int64) error {
			_, err := c.do(s.agent, "GET", fmt.Sprintf("%s/v1/orders/%d", prefix, n), "")
			return err
		}
	}
	loads := []load{{readOrder("/gateway/shop"), []server{s.server}}}
	nginx, peerErr := b.startNginx(vendor)
	if peerErr == nil {
		loads = append(loads, load{readOrder(""), []server{nginx}})
	}
	rates, err := b.rates(loads...)
	if err != nil {
		return err
	}
	if peerErr != nil {
		mention("Read-only calls", "%.0f/s; nginx was not measured: %v", rates[0], peerErr)
		return nil
	}
	figure := fmt.Sprintf("%.0f/s, %.2f of nginx's %.0f/s", rates[0], rates[0]/rates[1], rates[1])
	report("Read-only calls", figure, "at least 0.2", rates[0] >= 0.2*rates[1])
	return nil
}

// manyStreams opens all the streams at once on a new server, lets them run together, and then has them end properly.
func (b *bench) manyStreams(vendor server) error {
	s, err := b.newGateway(vendor)
	if err != nil {
		return err
	}
	request := chatRequest(50_000, true)
	opened := make(chan struct{}, openStreams)
	var streams errgroup.Group
	for n := range int64(openStreams) {
		streams.Go(func() error { return s.readStream(s.inRun(n), request, opened) })
	}
	for range openStreams {
		<-opened
	}
	time.Sleep(b.For)
	_, finishErr := vendor.once("", "POST", "/finish", "")
	if err := errors.Join(finishErr, streams.Wait()); err != nil {
		return err
	}
	if err := s.wantCharged(openStreams); err != nil {
		return err
	}
	peak, err := s.peakMegabytes()
	if err != nil {
		return err
	}
	what := fmt.Sprintf("%d open streams", openStreams)
	report(what, fmt.Sprintf("peak %.0f MB", peak), fmt.Sprintf("under %d MB", streamsLimit), peak < streamsLimit)
	return nil
}

// readStream reads a stream to its end. It sends on opened once, when the stream has begun or failed to.
func (s sluice) readStream(header, request string, opened chan<- struct{}) error {
	c, err := s.dial()
	if err != nil {
		opened <- struct{}{}
		return err
	}
	defer c.Close()
	response, err := beginStream(c, header, request)
	opened <- struct{}{}
	if err != nil {
		return err
	}
	defer response.Body.Close()
	events, err := io.ReadAll(response.Body)
	if err == nil && !bytes.HasSuffix(events, []byte("[DONE]\n\n")) {
		return fmt.Errorf("%w: %s: %.300s", errRefused, response.Status, events)
	}
	return err
}

func beginStream(c conn, header, request string) (*http.Response, error) {
	if err := c.send(header, "POST", meteredPath, request); err != nil {
		return nil, err
	}
	return http.ReadResponse(c.reader, nil)
}
