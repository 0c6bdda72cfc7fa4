package incident

import "slices"

// Severity is how bad an alert, or an incident, is.
type Severity string

// The severities.
const (
	Info     Severity = "info"
	Warning  Severity = "warning"
	Critical Severity = "critical"
)

// Severities lists them all, mildest first.
var Severities = []Severity{Info, Warning, Critical}

// Rank grows with severity: 1 for info, 3 for critical, and 0 for none.
func (s Severity) Rank() int { return slices.Index(Severities, s) + 1 }

func severityOfRank(rank int) Severity {
	if rank == 0 {
		return ""
	}
	return Severities[rank-1]
}

func worse(a, b Severity) Severity { return severityOfRank(max(a.Rank(), b.Rank())) }
