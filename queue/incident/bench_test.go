package incident_test

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/sluice-console/sluice/queue"
	"github.com/sluice-console/sluice/queue/incident"
	"github.com/sluice-console/sluice/queue/queuetest"
	"github.com/sluice-console/sluice/store/storetest"
)

func eachDatabase(b *testing.B, run func(b *testing.B, f fixture)) {
	databases := map[string]func(testing.TB) storetest.Database{
		"sqlite":   storetest.SQLite,
		"postgres": storetest.Postgres,
	}
	for name, create := range databases {
		b.Run(name, func(b *testing.B) {
			db := create(b)
			q := queue.New(db.Open(b), "")
			run(b, newFixture(&queuetest.World{Queue: q, T: b, Database: db, Clock: db.Clock, Project: "default"}))
		})
	}
}

func stormBatch(first int64, size, traces int) []incident.Notice {
	batch := make([]incident.Notice, size)
	for i := range batch {
		alert := firing("VendorTimeout", fmt.Sprintf("%032x", 1+rand.IntN(traces)), incident.Critical)
		alert.Service = "render"
		alert.Summary = "The render vendor is timing out"
		batch[i] = labelled(alert, "frame", strconv.FormatInt(first+int64(i), 10))
	}
	return batch
}

// BenchmarkReceive sends batches of 100 distinct alerts, spread at random over 1,000 traces, from several senders.
func BenchmarkReceive(b *testing.B) {
	eachDatabase(b, func(b *testing.B, f fixture) {
		var sent atomic.Int64
		b.SetParallelism(4)
		b.ResetTimer()
		b.RunParallel(func(pb *testing.PB) {
			for pb.Next() {
				batch := offers(stormBatch(sent.Add(100), 100, 1000)...)
				if _, err := f.Incidents.Receive(b.Context(), f.monitor, batch); err != nil {
					b.Error(err)
				}
			}
		})
		b.ReportMetric(float64(sent.Load())/b.Elapsed().Seconds(), "alerts/s")
	})
}

// BenchmarkTell reads all that an incident's page shows, with few alerts and with many.
func BenchmarkTell(b *testing.B) {
	for _, alerts := range []int{1000, 100_000} {
		b.Run(strconv.Itoa(alerts), func(b *testing.B) {
			eachDatabase(b, func(b *testing.B, f fixture) {
				for sent := 0; sent < alerts; sent += 1000 {
					f.send(stormBatch(int64(sent), 1000, 1)...)
				}
				id := f.only().ID
				for b.Loop() {
					f.story(id)
				}
			})
		})
	}
}

// BenchmarkAncestors reads what a call to the gate needs while a halt is in force, in a project with 20,000
// other linked traces.
func BenchmarkAncestors(b *testing.B) {
	eachDatabase(b, func(b *testing.B, f fixture) {
		var spans []incident.Span
		for n := range 20_000 {
			spans = append(spans, incident.Span{TraceID: fmt.Sprint("other-", n), SpanID: "s", StartedBy: "0"})
		}
		for n := range 2000 {
			spans = append(spans, incident.Span{TraceID: strconv.Itoa(n + 1), SpanID: "s", StartedBy: strconv.Itoa(n)})
		}
		f.export(spans...)
		for _, depth := range []int{2, 200, 2000} {
			b.Run(strconv.Itoa(depth), func(b *testing.B) {
				for b.Loop() {
					above, err := incident.Ancestors(f.Read(), f.Project, strconv.Itoa(depth))
					if err != nil || len(above) != depth {
						b.Fatalf("got %d ancestors: %v", len(above), err)
					}
				}
			})
		}
	})
}
