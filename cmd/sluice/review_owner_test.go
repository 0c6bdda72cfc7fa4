package main

import (
	"strings"
	"testing"

	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/queue/review"
)

func TestReviewListPutsAPersonsOwnAgentsFirst(t *testing.T) {
	f := newSiteFixture(t)
	f.Submit(f.Agent("shop"), review.Request{Key: "urgent", Irreversibility: risk.Irreversible})
	f.Submit(f.AgentOf(f.dana, "laptop"), review.Request{Key: "push"})
	wantTitles := func(token, want string, flags ...string) {
		t.Helper()
		p := against(t, f.URL, token, "", append([]string{"review", "list"}, flags...)...)
		p.endsSaying(0, "TITLE")
		var titles []string
		for line := range strings.Lines(p.stdout.String()) {
			columns := strings.Fields(line)
			titles = append(titles, columns[len(columns)-1])
		}
		if got := strings.Join(titles[1:], " "); got != want {
			t.Errorf("with %v it lists %q, want %q", flags, got, want)
		}
	}
	wantTitles(f.PersonalToken(f.dana), "push urgent")
	wantTitles(f.token, "urgent push")
	wantTitles(f.token, "push", "--owner", "Dana")
}
