package gate_test

import (
	"testing"
	"time"

	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/review"
)

func TestWaitingForAPersonIsCountedApartFromTheCalls(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		request := pay("a", run("r1"), vendor("acme"))
		request.ReviewID = f.ask(request)
		alongside := f.ask(pay("b", run("r1")))
		f.Advance(time.Hour)
		f.Decide(f.dana, request.ReviewID, review.Approve)
		f.Decide(f.dana, alongside, review.Reject)
		grant := f.begin(request)
		f.Advance(20 * time.Second)
		id := f.report(grant, gate.Unknown).ActionID
		f.Advance(2 * time.Hour)
		f.choose(id, gate.Applied)
		f.Advance(time.Hour)

		r1, err := f.Gate.Run(t.Context(), f.dana, "r1")
		f.OK(err)
		equal(t, "the wait for people", r1.Waited(f.Clock.Now()), 3*time.Hour)
		equal(t, "the time in calls", r1.Worked(f.Clock.Now()), 20*time.Second)
	})
}
