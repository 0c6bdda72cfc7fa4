package queue_test

import (
	"testing"
	"time"

	"github.com/sluice-console/sluice/queue/experiment"
)

// In the first release's data, a key was revoked after its report had fixed two findings.
func TestUpgradeReopensFindingsThatARevokedKeyHadFixed(t *testing.T) {
	t.Parallel()
	w := openStored(t, "testdata/format-1.db.gz")
	w.Clock.Advance(72 * time.Hour) // past the last event, and the expiry of a risk
	if release := must(w.Experiments.Release(t.Context(), w.Local(), "v1.0.0")); len(release.Open) != 2 {
		t.Errorf("before the first sweep, the release check has the open findings %+v", release.Open)
	}
	for range 2 {
		w.Advance(0)
	}
	if open := must(w.Experiments.Findings(t.Context(), w.Local(), experiment.FindingFilter{})).Items; len(open) != 2 {
		t.Errorf("the open findings are %+v", open)
	}
	for eventType, want := range map[string]int{"experiments.rules_applied": 1, "report.reassessed": 0} {
		if got := len(w.Events(eventType)); got != want {
			t.Errorf("%s was recorded %d times, want %d", eventType, got, want)
		}
	}
}
