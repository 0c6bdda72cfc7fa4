package policy

// Gate holds the numbers of the gate and its breakers.
type Gate struct{}

func defaultGate() Gate { return Gate{} }

func (Gate) validate() error { return nil }
