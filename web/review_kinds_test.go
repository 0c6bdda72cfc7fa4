package web_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/web/webtest"
)

// These tests hold the lists of review kinds that cannot be derived from the table in queue/review/kind.go.

func TestEveryKindOfReviewCanBeDecidedAndShown(t *testing.T) {
	s := webtest.SQLite(t)
	decidable := s.Reviews.KindsFor(s.Person("dana", policy.Admin))
	for _, kind := range review.KindNames {
		if !slices.Contains(decidable, kind) {
			t.Errorf("no slice calls AddKind for %s", kind)
		}
		if !s.Server.HasPanel(kind) {
			t.Errorf("no panel shows a review of kind %s", kind)
		}
	}
}

func TestTheAPIListsEveryKindOfReview(t *testing.T) {
	s := webtest.SQLite(t)
	var document struct {
		Components struct {
			Schemas map[string]struct {
				Properties struct {
					Kind struct{ Enum []review.KindName }
				}
			}
		}
	}
	body := s.WithToken(s.MachineToken("agent", policy.Agent)).Get("/api/v1/openapi.json").Want(http.StatusOK).Body
	s.OK(json.Unmarshal([]byte(body), &document))
	found := false
	for name, schema := range document.Components.Schemas {
		kinds := schema.Properties.Kind.Enum
		if !slices.Contains(kinds, review.Approval) {
			continue
		}
		found = true
		if !slices.Equal(kinds, review.KindNames) {
			t.Errorf("%s has the kinds %s, want %s", name, kinds, review.KindNames)
		}
	}
	if !found {
		t.Error("no schema lists the kinds of review")
	}
}

func TestThePolicyRoutesEveryKindOfReview(t *testing.T) {
	for _, kind := range review.KindNames {
		source := fmt.Sprintf("notifications: {routes: [{channels: [own], events: [review.opened], kinds: [%s]}]}", kind)
		parsed, err := policy.Parse([]byte(source))
		if err != nil {
			t.Fatalf("a route cannot name %s: %v", kind, err)
		}
		want := policy.SendNow
		if kind == review.Outcome {
			want = policy.SendDigest // Its incident is sent at once instead.
		}
		defaults, _ := parsed.Notifications.RoutesFor("other")
		overdue := policy.Occurrence{Type: "review.overdue", Kind: string(kind), Irreversibility: risk.Reversible}
		if got := policy.TimingOf(defaults, overdue); got != want {
			t.Errorf("by default an overdue review of kind %s is sent as %q, want %q", kind, got, want)
		}
	}
}

func TestTheManualListsEveryKindOfReview(t *testing.T) {
	var quoted []string
	for _, kind := range review.KindNames {
		quoted = append(quoted, "`"+string(kind)+"`")
	}
	page, err := os.ReadFile("../docs/notifications.md")
	if err != nil {
		t.Fatal(err)
	}
	if want := "(" + strings.Join(quoted, ", ") + ")"; !strings.Contains(string(page), want) {
		t.Errorf("docs/notifications.md does not list the kinds as %s", want)
	}
}
