package views

import (
	"testing"

	"github.com/sluice-console/sluice/internal/problem"
)

func TestAProblemIsExplainedWithItsFieldsLabel(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		fault       *problem.Error
		label, want string
	}{
		{problem.Field("expires_at", "must be a date"), "Expiry", "Expiry must be a date."},
		{problem.Field("note", "is required"), "How you know", "“How you know” is required."},
		{problem.Field("from", "must be a date"), "From (UTC)", "“From” must be a date."},
		{problem.Field("run_id", "is required"), "", "Run ID is required."},
		{problem.Field("steps[0].max_time", "is required"), "", "Steps[0].max_time is required."},
		{problem.Field("team", "is unknown; did you mean it?"), "Team", "Team is unknown; did you mean it?"},
		{problem.New(problem.Conflict, "name_taken", "names differ").At("name"), "Username", "Names differ."},
	} {
		if got := Explain(c.fault, c.label); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}
