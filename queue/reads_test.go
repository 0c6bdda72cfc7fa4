package queue_test

import (
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/incident"
	"github.com/sluice-console/sluice/queue/pressure"
	"github.com/sluice-console/sluice/queue/queuetest"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

func errorOf[T any](_ T, err error) error { return err }

// readAsPagesDo runs the queries behind the console's pages, and returns the error of each by name.
func readAsPagesDo(w *queuetest.World, actor policy.Actor) map[string]error {
	ctx := w.T.Context()
	now := w.Store.Now()
	_, _, byKeyErr := w.Gate.FindByKey(ctx, actor, "key")
	return map[string]error{
		"Counts":                    errorOf(w.Counts(ctx, actor)),
		"LastSeq":                   errorOf(w.LastSeq(ctx, actor)),
		"EventsAfter":               errorOf(w.EventsAfter(ctx, actor, 0, 1)),
		"OutlinesAfter":             errorOf(w.OutlinesAfter(ctx, actor, 0, 1)),
		"Accounts.HasIdentity":      errorOf(w.Accounts.HasIdentity(ctx, actor, actor.Name)),
		"Policies.InForce":          errorOf(w.Policies.InForce(ctx, actor)),
		"Pressure.Statuses":         errorOf(w.Pressure.Statuses(ctx, actor, []string{""})),
		"Pressure.Samples":          errorOf(w.Pressure.Samples(ctx, actor, now, time.Minute, 2, pressure.Status{})),
		"Reviews.Find":              errorOf(w.Reviews.Find(ctx, actor, "id")),
		"Reviews.FindFile":          errorOf(w.Reviews.FindFile(ctx, actor, "id")),
		"Reviews.FoldSize":          errorOf(w.Reviews.FoldSize(ctx, actor, "category")),
		"Reviews.BatchSize":         errorOf(w.Reviews.BatchSize(ctx, actor, "id")),
		"Reviews.CheckInputs":       w.Reviews.CheckInputs(ctx, actor, nil),
		"Reviews.CheckEvidence":     w.Reviews.CheckEvidence(ctx, actor, nil),
		"Reviews.CountClaimed":      errorOf(w.Reviews.CountClaimed(ctx, actor, now)),
		"Reviews.CountDueBy":        errorOf(w.Reviews.CountDueBy(ctx, actor, now)),
		"Reviews.CountOpenedBefore": errorOf(w.Reviews.CountOpenedBefore(ctx, actor, now)),
		"Reviews.Trends":            errorOf(w.Reviews.Trends(ctx, actor, review.LastPeriod(now, time.Hour, 2), now)),
		"Budgets.Burn":              errorOf(w.Budgets.Burn(ctx, actor, "name", now, 2)),
		"Budgets.Question":          errorOf(w.Budgets.Question(ctx, actor, "id")),
		"Gate.Find":                 errorOf(w.Gate.Find(ctx, actor, "id")),
		"Gate.FindByKey":            byKeyErr,
		"Gate.HaltsOn":              errorOf(w.Gate.HaltsOn(ctx, actor, gate.Target{})),
		"Gate.DoubtsByVendor":       errorOf(w.Gate.DoubtsByVendor(ctx, actor)),

		"Incidents.Find":            errorOf(w.Incidents.Find(ctx, actor, "id")),
		"Incidents.Summary":         errorOf(w.Incidents.Summary(ctx, actor, "id")),
		"Incidents.AtVendor":        errorOf(w.Incidents.AtVendor(ctx, actor, "vendor")),
		"Incidents.Services":        errorOf(w.Incidents.Services(ctx, actor, []string{"id"}, 1)),
		"Incidents.EarlierEpisodes": errorOf(w.Incidents.EarlierEpisodes(ctx, actor, incident.Filter{}, nil)),
		"Incidents.Outcomes":        errorOf(w.Incidents.Outcomes(ctx, actor, "id", store.Paging{})),
		"Incidents.Operators":       errorOf(w.Incidents.Operators(ctx, actor)),
		"Experiments.CountFindings": errorOf(w.Experiments.CountFindings(ctx, actor)),
	}
}

func TestThePagesQueriesServeAViewerAndRefuseAMonitor(t *testing.T) {
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		for name, err := range readAsPagesDo(w, w.Person("vera", policy.Viewer)) {
			if err != nil && !problem.Is(err, problem.NotFound) {
				t.Errorf("%s as a viewer: %v", name, err)
			}
		}
		for name, err := range readAsPagesDo(w, w.Machine("prometheus", policy.Monitor)) {
			if problem.Code(err) != "forbidden" {
				t.Errorf("%s as a monitor: got %v, want forbidden", name, err)
			}
		}
	})
}

func TestAMonitorReadsTotalsAndAViewerDoesNot(t *testing.T) {
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		ctx := t.Context()
		admin := w.Person("ada", policy.Admin)
		w.Submit(w.Agent("bot"), review.Request{Key: "k"})
		_, _, err := w.Budgets.Create(ctx, admin, budget.Request{Name: "render", Ceiling: new(money.Unit)})
		w.OK(err)
		_, _, err = w.Gate.Halt(ctx, admin, gate.HaltRequest{Reason: "a drill"})
		w.OK(err)

		totals, err := w.Totals(ctx, w.Machine("prometheus", policy.Monitor))
		w.OK(err)
		if totals.Counts.Queue != 1 || totals.Halts != 1 || totals.Budgets[0].Authorized != money.Unit {
			t.Errorf("got %+v", totals)
		}
		w.Refused(errorOf(w.Totals(ctx, w.Person("vera", policy.Viewer))), "forbidden")
	})
}

func TestOnlyAnAdminOfTheirProjectLearnsHowAnotherPersonSignsIn(t *testing.T) {
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		ctx := t.Context()
		admin := w.Person("ada", policy.Admin)
		viewer := w.Person("vera", policy.Viewer)
		outsider := w.AddProject("other").Person("otto", policy.Viewer)

		w.OK(errorOf(w.Accounts.HasIdentity(ctx, admin, viewer.Name)))
		w.Refused(errorOf(w.Accounts.HasIdentity(ctx, viewer, admin.Name)), "forbidden")
		w.Refused(errorOf(w.Accounts.HasIdentity(ctx, admin, outsider.Name)), "not_found")
	})
}
