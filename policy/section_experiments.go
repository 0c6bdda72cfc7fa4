package policy

// Experiments holds what a release needs.
type Experiments struct{}

func defaultExperiments() Experiments { return Experiments{} }

func (Experiments) validate() error { return nil }
