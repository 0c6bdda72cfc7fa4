package views

import (
	"strings"
	"testing"
)

func TestAPlansOutlineShowsEveryFieldAndNoValuePosesAsOne(t *testing.T) {
	t.Parallel()
	lab := map[string]any{
		"services": []any{map[string]any{"command": []string{"a", "b c"}, "env": map[string]any{}}},
		"worker":   map[string]any{"digest": "x\n  restarts: 0"},
	}
	want := "services: \n  1: \n    command: [\"a\",\"b c\"]\n    env: {}\nworker: \n  digest: \"x\\n  restarts: 0\""
	if got := strings.Join(planOutline("", planFields(lab)), "\n"); got != want {
		t.Errorf("got:\n%s", got)
	}
}
