package gate_test

import (
	"testing"
	"time"

	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/review"
)

func TestWaitingForAPersonIsCountedApartFromTheCalls(t *testing.T) {
	each(t, func(t *testing.T, d desk) {
		request := pay("a", run("r1"), vendor("acme"))
		request.ReviewID = d.ask(request)
		alongside := d.ask(pay("b", run("r1")))
		d.Advance(time.Hour)
		d.Decide(d.dana, request.ReviewID, review.Approve)
		d.Decide(d.dana, alongside, review.Reject)
		grant := d.begin(request)
		d.Advance(20 * time.Second)
		id := d.report(grant, gate.Unknown).ActionID
		d.Advance(2 * time.Hour)
		d.choose(id, gate.Applied)
		d.Advance(time.Hour)

		r1, err := d.Gate.Run(t.Context(), d.dana, "r1")
		d.OK(err)
		equal(t, "the wait for people", r1.Waited(d.Clock.Now()), 3*time.Hour)
		equal(t, "the time in calls", r1.Worked(d.Clock.Now()), 20*time.Second)
	})
}
