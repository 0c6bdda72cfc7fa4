package account_test

import (
	"testing"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue"
	"github.com/sluice-console/sluice/queue/queuetest"
)

func TestAResetLiftsTheLockoutOnEveryReplica(t *testing.T) {
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		ctx := t.Context()
		withPassword(w, "dana", policy.Viewer)
		lockOut := func(right string) {
			for range 5 {
				w.Refused(errOf(w.Accounts.SignIn(ctx, "dana", "a guess", "here")), "unauthenticated")
			}
			w.Refused(errOf(w.Accounts.SignIn(ctx, "dana", right, "here")), "too_many_attempts")
		}
		lockOut(password)

		replica := queue.New(w.Database.Open(t), "")
		link, err := replica.Accounts.Invite(ctx, w.Local(), "dana")
		w.OK(err)
		w.Refused(errOf(w.Accounts.SignIn(ctx, "dana", password, "here")), "too_many_attempts")
		w.OK(errOf(replica.Accounts.AcceptInvitation(ctx, link, "a new password")))
		w.OK(errOf(w.Accounts.SignIn(ctx, "dana", "a new password", "here")))
		lockOut("a new password")
	})
}
