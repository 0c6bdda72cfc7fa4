package policy

// Incidents holds the timings of the on-call view.
type Incidents struct{}

func defaultIncidents() Incidents { return Incidents{} }

func (Incidents) validate() error { return nil }
