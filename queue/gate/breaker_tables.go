package gate

import (
	"github.com/sluice-console/sluice/store"
)

func registerBreakers(schema *store.Schema) {
	store.Project(schema, func(w store.Writer, e store.Event, c Granted) error {
		if !c.Probe {
			return nil
		}
		return updateBreaker(w, e.Stream, c.Vendor, func(b *Breaker) { b.Probe = c.ActionID })
	})
	store.Project(schema, func(w store.Writer, e store.Event, c BreakerOpened) error {
		return updateBreaker(w, e.Stream, c.Vendor, func(b *Breaker) {
			*b = Breaker{Vendor: c.Vendor, Open: true, OpenedAt: e.Time, Calls: c.Calls, Bad: c.Bad, ProbeAt: c.ProbeAt}
		})
	})
	store.Project(schema, func(w store.Writer, e store.Event, c BreakerProbed) error {
		return updateBreaker(w, e.Stream, c.Vendor, func(b *Breaker) {
			if b.Probe, b.ProbeAt, b.Successes = "", c.ProbeAt, b.Successes+1; !c.Succeeded {
				b.Successes = 0
			}
		})
	})
	store.Project(schema, func(w store.Writer, e store.Event, c BreakerClosed) error {
		return updateBreaker(w, e.Stream, c.Vendor, func(b *Breaker) { *b = Breaker{Vendor: c.Vendor, OpenedAt: b.OpenedAt, ClosedSeq: e.Seq} })
	})
}

func updateBreaker(w store.Writer, project, vendor string, update func(*Breaker)) error {
	b, err := findBreaker(w, project, vendor)
	if err != nil {
		return err
	}
	update(&b)
	return w.Exec("INSERT INTO breakers VALUES (?, ?, ?, ?) ON CONFLICT (project, vendor) DO UPDATE SET is_open = excluded.is_open, record = excluded.record",
		project, vendor, b.Open, store.JSON(b))
}

// recordCall notes how an attempt first ended. A restore is not the vendor's fault.
func recordCall(w store.Writer, e store.Event, before, after Action) error {
	if !callEnded(before, after) || after.Last().Lapse == Restored {
		return nil
	}
	return callTable.Put(w, e.Stream, after.Vendor, e.Time, e.Seq, after.Last().State != Succeeded)
}

func scanBreaker(row store.Row) (b Breaker, err error) {
	err = row.Scan(store.JSON(&b))
	return b, err
}

func findBreaker(r store.Reader, project, vendor string) (Breaker, error) {
	b, _, err := store.One(r, scanBreaker, "SELECT record FROM breakers WHERE project = ? AND vendor = ?", project, vendor)
	b.Vendor = vendor
	return b, err
}

// OpenBreakers lists the breakers that are open, by vendor.
func OpenBreakers(r store.Reader, project string) ([]Breaker, error) {
	return store.All(r, scanBreaker, "SELECT record FROM breakers WHERE project = ? AND is_open = 1 ORDER BY vendor LIMIT ?", project, store.MaxLimit)
}
