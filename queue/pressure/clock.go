package pressure

import "github.com/sluice-console/sluice/store"

// HandleClockSteps makes grants keep the time that they had left when the clock steps back.
// See store.ClockSteppedBack.
func HandleClockSteps(schema *store.Schema) {
	store.Project(schema, func(w store.Writer, e store.Event, step store.ClockSteppedBack) error {
		return w.Exec("UPDATE admissions SET expires_at = expires_at - ? WHERE project = ? AND unused > 0 AND expires_at > ?",
			step.From.Sub(e.Time).Microseconds(), e.Stream, e.Time)
	})
}
