package gate

import (
	"time"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

var vendorCallTable = store.NewTable("vendor_calls", "project, vendor, at, seq, bad")

func registerBreakers(schema *store.Schema) {
	store.Project(schema, applyProbeGranted)
	store.Project(schema, applyBreakerOpened)
	store.Project(schema, applyBreakerProbed)
	store.Project(schema, applyBreakerClosed)
}

func applyProbeGranted(w store.Writer, e store.Event, granted Granted) error {
	if !granted.Probe {
		return nil
	}
	return updateBreaker(w, e.Stream, granted.Vendor, func(b *Breaker) { b.Probe = granted.ActionID })
}

func applyBreakerOpened(w store.Writer, e store.Event, opened BreakerOpened) error {
	return updateBreaker(w, e.Stream, opened.Vendor, func(b *Breaker) {
		*b = Breaker{
			Vendor:   opened.Vendor,
			Open:     true,
			OpenedAt: e.Time,
			Calls:    opened.Calls,
			Bad:      opened.Bad,
			ProbeAt:  opened.ProbeAt,
		}
	})
}

func applyBreakerProbed(w store.Writer, e store.Event, probed BreakerProbed) error {
	return updateBreaker(w, e.Stream, probed.Vendor, func(b *Breaker) {
		b.Probe = ""
		b.ProbeAt = probed.ProbeAt
		if probed.Succeeded {
			b.Successes++
		} else {
			b.Successes = 0
		}
	})
}

func applyBreakerClosed(w store.Writer, e store.Event, closed BreakerClosed) error {
	return updateBreaker(w, e.Stream, closed.Vendor, func(b *Breaker) {
		*b = Breaker{Vendor: closed.Vendor, OpenedAt: b.OpenedAt, ClosedSeq: e.Seq}
	})
}

func updateBreaker(w store.Writer, project, vendor string, update func(*Breaker)) error {
	b, err := findBreaker(w, project, vendor)
	if err != nil {
		return err
	}
	update(&b)
	const upsert = `INSERT INTO breakers VALUES (?, ?, ?, ?)
		ON CONFLICT (project, vendor) DO UPDATE SET is_open = excluded.is_open, record = excluded.record`
	return w.Exec(upsert, project, vendor, b.Open, store.JSON(b))
}

// findBreaker reads a vendor's breaker. A vendor that has no row has a closed one.
func findBreaker(r store.Reader, project, vendor string) (Breaker, error) {
	const query = "SELECT record FROM breakers WHERE project = ? AND vendor = ?"
	b, _, err := store.One(r, store.Record[Breaker], query, project, vendor)
	b.Vendor = vendor
	return b, err
}

// OpenBreakers lists the breakers that are open, by vendor, as far as store.MaxLimit.
func OpenBreakers(r store.Reader, project string) ([]Breaker, error) {
	return openBreakersAfter(r, project, "", store.MaxLimit)
}

func openBreakersAfter(r store.Reader, project, vendor string, limit int) ([]Breaker, error) {
	const query = "SELECT record FROM breakers WHERE project = ? AND is_open = 1 AND vendor > ? ORDER BY vendor LIMIT ?"
	return store.All(r, store.Record[Breaker], query, project, vendor, limit)
}

// putVendorCall stores how an attempt first ended, for the breaker to count.
// It leaves out an attempt that Sluice abandoned, as a restore does, which is not the vendor's fault.
func putVendorCall(w store.Writer, e store.Event, before, after Action) error {
	if !vendorCallEnded(before, after) || after.Last().abandoned() {
		return nil
	}
	bad := !after.Last().wentWell()
	return vendorCallTable.Put(w, e.Stream, after.Vendor, e.Time, e.Seq, bad)
}

// countRecentCalls counts a vendor's latest calls since a time and since its breaker closed, and those of them that
// failed or are unknown. If no call since that time was bad, it saves the counting and returns two zeros.
func countRecentCalls(r store.Reader, project string, b Breaker, since time.Time) (calls, bad int, err error) {
	const recent = "FROM vendor_calls WHERE project = ? AND vendor = ? AND at > ?"
	onlyBad := vendorCallTable.Only(r, "bad", int64(1))
	anyBad, err := store.Value[bool](onlyBad, "SELECT 1 "+recent+" AND bad = 1 LIMIT 1", project, b.Vendor, since)
	if err != nil {
		return 0, 0, err
	}
	if !anyBad {
		return 0, 0, nil
	}
	const latest = "SELECT seq, bad " + recent + " ORDER BY at DESC, seq DESC LIMIT ?"
	const query = "SELECT count(*), count(NULLIF(bad, 0)) FROM (" + latest + ") latest WHERE seq > ?"
	scan := func(row store.Row) error { return row.Scan(&calls, &bad) }
	err = r.Each(scan, query, project, b.Vendor, since, policy.MostBreakerCalls, b.ClosedSeq)
	return calls, bad, err
}
