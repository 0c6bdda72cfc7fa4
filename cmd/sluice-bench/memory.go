package main

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/encoding/protowire"
)

const (
	memoryTarget = 600 // megabytes
	// fullSize is the default of --large. A smaller value makes the memory part's crowds smaller in proportion.
	fullSize = 100_000
)

// memory runs each case against a new server, and reports the most memory that the server ever had.
func (b *bench) memory() error {
	var failures []error
	for _, c := range []struct {
		what  string
		count int
		run   func(s sluice, count int) (outcome string, err error)
	}{
		{"%d uploads of 16 MiB", 128, sluice.uploadAtOnce},
		{"%d downloads of 16 MiB", 128, sluice.downloadAtOnce},
		{"%d exports of empty spans", 24, sluice.exportEmptySpans},
		{"%d batches of large alerts", 25, sluice.repeatLargeAlerts},
		{"%d senders of 900 kB reviews", 256, sluice.submitLargeReviews},
		{"%d readers of 900 kB reviews", 64, sluice.listLargeReviews},
		{"%d connections of one token", 9000, sluice.floodWithReviews},
	} {
		count := max(2, c.count*min(b.Large, fullSize)/fullSize)
		what := fmt.Sprintf(c.what, count)
		if err := b.measurePeak(what, func(s sluice) (string, error) { return c.run(s, count) }); err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", what, err))
		}
		b.stopAll()
	}
	return errors.Join(failures...)
}

func (b *bench) measurePeak(what string, run func(sluice) (string, error)) error {
	s, err := b.newSQLite()
	if err != nil {
		return err
	}
	outcome, err := run(s)
	if err != nil {
		return err
	}
	peak, err := s.peakMegabytes()
	if err != nil {
		return err
	}
	figure := fmt.Sprintf("peak %.0f MB; %s", peak, outcome)
	report(what, figure, fmt.Sprintf("under %d MB", memoryTarget), peak < memoryTarget)
	return nil
}

// peakMegabytes is the most resident memory that the process has had. Only Linux tells it.
func (s server) peakMegabytes() (float64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.pid))
	if err != nil {
		return 0, err
	}
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kibibytes float64
	if _, err := fmt.Sscan(rest, &kibibytes); err != nil {
		return 0, fmt.Errorf("read the server's peak memory: %w", err)
	}
	return kibibytes * 1024 / 1e6, nil
}

// crowd is many connections that each send one request after another.
type crowd struct {
	connections, rounds  int
	header, method, path string
	// body gives the pieces of the nth request's body. Requests share their large pieces, to spare the bench's memory.
	body func(n int) []string
	// want is the status of a request that is served. The only other answer allowed is 503 with Retry-After.
	want int
}

// send runs a crowd, and says how many of its requests were served.
func (s server) send(c crowd) (string, error) {
	var served, refused atomic.Int64
	var senders errgroup.Group
	for i := range c.connections {
		senders.Go(func() error {
			for round := range c.rounds {
				response, err := s.sendOne(c, i*c.rounds+round)
				switch {
				case err != nil:
					return err
				case response.StatusCode == c.want:
					served.Add(1)
				case response.StatusCode == http.StatusServiceUnavailable && response.Header.Get("Retry-After") != "":
					refused.Add(1)
				default:
					return fmt.Errorf("%s %s: %s", c.method, c.path, response.Status)
				}
			}
			return nil
		})
	}
	if err := senders.Wait(); err != nil {
		return "", err
	}
	if served.Load() == 0 {
		return "", errors.New("every request was refused")
	}
	return fmt.Sprintf("%d got %d, %d got 503", served.Load(), c.want, refused.Load()), nil
}

// sendOne makes a crowd's nth request. It discards the answer's body.
func (s server) sendOne(c crowd, n int) (http.Response, error) {
	connection, err := s.dial()
	if err != nil {
		return http.Response{}, err
	}
	defer connection.Close()
	var pieces []string
	if c.body != nil {
		pieces = c.body(n)
	}
	if err := connection.sendPieces(c.header, c.method, c.path, pieces); err != nil {
		return http.Response{}, err
	}
	response, err := http.ReadResponse(connection.reader, nil)
	if err != nil {
		return http.Response{}, err
	}
	defer response.Body.Close()
	_, err = io.Copy(io.Discard, response.Body)
	return *response, err
}

// sendPieces is send for a large body, which it never copies whole.
func (c conn) sendPieces(header, method, path string, pieces []string) error {
	_ = c.SetDeadline(time.Now().Add(6 * time.Minute)) // if this fails, so does the write
	length := 0
	for _, piece := range pieces {
		length += len(piece)
	}
	const head = "%s %s HTTP/1.1\r\nHost: %s\r\n%s\r\nContent-Length: %d\r\n\r\n"
	if _, err := fmt.Fprintf(c, head, method, path, c.RemoteAddr(), header, length); err != nil {
		return err
	}
	for _, piece := range pieces {
		if _, err := io.CopyN(c, strings.NewReader(piece), int64(len(piece))); err != nil {
			return err
		}
	}
	return nil
}

const largestFile = 16 << 20

func (s sluice) uploadAtOnce(count int) (string, error) {
	filler := strings.Repeat("x", largestFile-8)
	return s.send(crowd{
		connections: count, rounds: 1, header: s.agent, method: "POST", path: "/api/v1/files", want: http.StatusCreated,
		body: func(n int) []string { return []string{fmt.Sprintf("%08d", n), filler} },
	})
}

func (s sluice) downloadAtOnce(count int) (string, error) {
	file, err := s.once(s.agent, "POST", "/api/v1/files", strings.Repeat("x", largestFile))
	if err != nil {
		return "", err
	}
	path := "/api/v1/files/" + file.field("id")
	return s.send(crowd{connections: count, rounds: 1, header: s.agent, method: "GET", path: path, want: http.StatusOK})
}

// exportEmptySpans sends OTLP requests of 2 kB that each inflate to 990,000 spans.
func (s sluice) exportEmptySpans(count int) (string, error) {
	field := func(number protowire.Number, content []byte) []byte {
		return protowire.AppendBytes(protowire.AppendTag(nil, number, protowire.BytesType), content)
	}
	spans := bytes.Repeat(field(2, nil), 990_000)
	var compressed strings.Builder
	compressor := gzip.NewWriter(&compressed)
	if _, err := compressor.Write(field(1, field(2, spans))); err != nil {
		return "", err
	}
	if err := compressor.Close(); err != nil {
		return "", err
	}
	header := s.agent + "\r\nContent-Type: application/x-protobuf\r\nContent-Encoding: gzip"
	return s.send(crowd{
		connections: count, rounds: 1, header: header, method: "POST", path: "/v1/traces",
		body: func(int) []string { return []string{compressed.String()} },
		want: http.StatusRequestEntityTooLarge,
	})
}

// repeatLargeAlerts sends one batch of 15 MB many times, and then reads all that it has left in the log.
func (s sluice) repeatLargeAlerts(count int) (string, error) {
	var labels []string
	for i := range 30 {
		labels = append(labels, fmt.Sprintf(`"label%d": "%s"`, i, strings.Repeat("x", 1000)))
	}
	var alerts []string
	for i := range 500 {
		alerts = append(alerts, fmt.Sprintf(`{"name": "Large", "labels": {"n": "%d", %s}}`, i, strings.Join(labels, ",")))
	}
	batch := `{"alerts": [` + strings.Join(alerts, ",") + "]}"
	for range count {
		receipt, err := s.once(s.agent, "POST", "/api/v1/alerts", batch)
		if err != nil {
			return "", err
		}
		if !bytes.Contains(receipt.body, []byte(`"accepted":500,`)) {
			return "", fmt.Errorf("some alerts were rejected: %.300s", receipt.body)
		}
	}
	if _, err := s.once(s.browser, "GET", "/audit", ""); err != nil {
		return "", err
	}
	return s.readWholeLog()
}

func (s sluice) readWholeLog() (string, error) {
	events, largest := 0, 0
	for after := "0"; ; {
		got, err := s.once(s.agent, "GET", "/api/v1/events?limit=500&after="+after, "")
		if err != nil {
			return "", err
		}
		var page struct {
			Items []struct{}
			Next  string
		}
		if err := json.Unmarshal(got.body, &page); err != nil {
			return "", err
		}
		if len(page.Items) == 0 {
			return fmt.Sprintf("%d events, in pages of up to %.0f MB", events, float64(largest)/1e6), nil
		}
		events += len(page.Items)
		largest = max(largest, len(got.body))
		after = page.Next
	}
}

func (s sluice) submitLargeReviews(count int) (string, error) {
	text := strings.Repeat("x", 900_000)
	return s.send(crowd{
		connections: count, rounds: 4, header: s.agent, method: "POST", path: "/api/v1/reviews", want: http.StatusCreated,
		body: func(n int) []string {
			start := `{"key": "` + strconv.Itoa(n) + `", "title": "Large", "action": {"name": "write", "args": {"text": "`
			return []string{start, text, `"}}}`}
		},
	})
}

func (s sluice) listLargeReviews(count int) (string, error) {
	if _, err := s.submitLargeReviews(3); err != nil {
		return "", err
	}
	const path = "/api/v1/reviews"
	return s.send(crowd{connections: count, rounds: 1, header: s.agent, method: "GET", path: path, want: http.StatusOK})
}

func (s sluice) floodWithReviews(count int) (string, error) {
	ctx, stop := context.WithTimeout(context.Background(), 20*time.Second)
	defer stop()
	accepted := flood{connections: count, body: reviewBody}.run(ctx, s)
	if accepted == 0 {
		return "", errors.New("every request was refused")
	}
	return fmt.Sprintf("%d reviews accepted", accepted), nil
}
