// Package intake reads what monitoring systems send: Sluice's own alert format, Alertmanager's
// and Grafana's webhooks, and OTLP/HTTP traces. Its parsers are pure functions of the body.
package intake

import (
	"github.com/sluice-console/sluice/internal/problem"
)

func malformed(format string, args ...any) error {
	return problem.New(problem.Malformed, "malformed", format, args...)
}
