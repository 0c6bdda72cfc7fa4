package policy_test

import (
	"strings"
	"testing"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/queuetest"
)

func TestAStrayByteCannotSwitchARuleOff(t *testing.T) {
	const source = "rules:\n  - name: no-deleting\n    when: action.name == \"löschen\"\n    deny: true\n"
	const comment = "# caf\xe9\n" // "café" in Windows-1252
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		wantDenialIn := func(version int) {
			t.Helper()
			current, err := w.Policies.Current(w.Read(), w.Project)
			w.OK(err)
			denied := current.Evaluate(policy.Facts{Action: "löschen"}).Deny
			if current.Version != version || !denied {
				t.Errorf("version %d is in force, and denies: %t; want a denial in %d", current.Version, denied, version)
			}
		}
		w.Policy(source)

		_, err := w.Policies.Apply(t.Context(), w.Local(), []byte(source+comment), policy.AnyVersion)
		w.Refused(err, "malformed")
		if !strings.HasPrefix(err.Error(), "line 5: the file mixes encodings") {
			t.Errorf("the refusal says: %v", err)
		}
		wantDenialIn(1)

		whollyWindows1252 := strings.ReplaceAll(source, "ö", "\xf6") + comment
		w.Policy(whollyWindows1252)
		wantDenialIn(2)
	})
}
