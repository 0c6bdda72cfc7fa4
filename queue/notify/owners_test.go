package notify_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/notify/notifytest"
	"github.com/sluice-console/sluice/queue/notify/outbound"
	"github.com/sluice-console/sluice/queue/review"
)

const ownerRules = `
teams: {support: {}, managers: {}, finance: {private: true}, payroll: {private: true}}
rules:
  - {name: refunds, when: "category == 'refund'", team: support, escalate: [{after: 30m, team: managers}]}
  - {name: pairs, when: "category == 'pair'", quorum: 2}
notifications:
  routes:
    - {channels: [own], owners: [Omar], events: [review.opened]}
    - {channels: [own], owners: [omar], teams: [payroll], events: [review.opened]}
    - {channels: [other], owners: [sam, nobody], events: [review.opened]}
    - {channels: [team], teams: [support, finance, payroll], events: [review.opened]}
    - {channels: [managers], teams: [managers], events: [review.escalated]}
`

func TestAnOwnedReviewNotifiesOnlyItsOwnerWhileTheyAreEnough(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		f.Policy(ownerRules)
		f.TeamMember("sam", "support,managers,finance,payroll")
		omar := f.TeamMember("omar", "support,finance,payroll")
		laptop := f.AgentOf(omar, "laptop")
		receivers := map[string]*notifytest.Receiver{}
		for _, name := range []string{"own", "other", "team", "managers", "shared"} {
			receivers[name] = f.channel(name, outbound.Webhook)
		}
		wantHeard := func(key, want string) {
			t.Helper()
			f.settle(0)
			var heard []string
			for name, receiver := range receivers {
				if strings.Contains(bodiesOf(receiver), `"title":"`+key+`"`) {
					heard = append(heard, name)
				}
			}
			slices.Sort(heard)
			equal(t, "who heard of "+key, strings.Join(heard, " "), want)
		}
		ask := func(agent policy.Actor, request review.Request, want string) {
			t.Helper()
			request.Irreversibility = risk.Irreversible
			f.Submit(agent, request)
			wantHeard(request.Key, want)
		}

		ask(f.agent, review.Request{Key: "no owner"}, "shared")
		ask(laptop, review.Request{Key: "plain"}, "own")
		ask(laptop, review.Request{Key: "two votes", Category: "pair"}, "own shared")
		ask(laptop, review.Request{Key: "another team", Team: "managers"}, "shared")
		ask(laptop, review.Request{Key: "asked by the owner", RequestedBy: "omar"}, "shared")
		ask(laptop, review.Request{Key: "private", Team: "finance"}, "team")
		ask(laptop, review.Request{Key: "private, with a route", Team: "payroll"}, "own")
		ask(laptop, review.Request{Key: "refund", Category: "refund"}, "own")
		f.pass(30 * time.Minute)
		wantHeard("refund", "managers own shared")
		wantHeard("plain", "own") // No digest has it either.

		f.Away(omar, time.Hour)
		ask(laptop, review.Request{Key: "away"}, "own shared")
		f.OK(f.Accounts.ComeBack(t.Context(), omar))
		f.OK(f.Accounts.SetDisabled(t.Context(), f.dana, "omar", true))
		ask(laptop, review.Request{Key: "disabled"}, "shared")
		f.OK(f.Accounts.SetDisabled(t.Context(), f.dana, "omar", false))
		ask(laptop, review.Request{Key: "enabled"}, "own")
		f.OK(f.Accounts.RemoveMember(t.Context(), f.dana, "omar"))
		ask(laptop, review.Request{Key: "left"}, "shared")

		overview, err := f.Notifications.Overview(t.Context(), f.dana)
		f.OK(err)
		contains(t, strings.Join(overview.Warnings, "\n"), "Route 3 is for the agents of nobody")
	})
}

func TestAnOwnerWhomNoRouteNamesIsWarnedOf(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		warnings := func() string {
			overview, err := f.Notifications.Overview(t.Context(), f.dana)
			f.OK(err)
			return strings.Join(overview.Warnings, " ")
		}
		kim := f.Person("kim", policy.Approver)
		f.AgentOf(kim, "laptop")
		f.AgentOf(kim, "desktop")
		f.AgentOf(f.Person("vic", policy.Viewer), "tablet")
		equal(t, "the warnings with no channel", warnings(), "")
		f.channel("chat", outbound.Webhook)
		contains(t, warnings(), "No route names the owner kim")
		equal(t, "the number of warnings", strings.Count(warnings(), "No route"), 1)

		f.OK(f.Accounts.RevokeToken(t.Context(), f.dana, "laptop"))
		f.OK(f.Accounts.RevokeToken(t.Context(), f.dana, "desktop"))
		equal(t, "the warnings with no agent", warnings(), "")
		f.AgentOf(kim, "server")
		f.Policy("notifications: {routes: [{channels: [chat], owners: [Kim], events: [review.opened]}]}")
		equal(t, "the warnings with a route", warnings(), "")
	})
}
