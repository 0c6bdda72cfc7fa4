package proc

// Identity names one process for good. Its number alone would not: the system reuses those.
type Identity struct {
	PID  int    `json:"pid"`
	Born string `json:"born"`
}
