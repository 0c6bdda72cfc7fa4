package account_test

import (
	"context"
	"testing"
	"time"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/policy/account"
	"github.com/sluice-console/sluice/queue"
	"github.com/sluice-console/sluice/queue/queuetest"
)

func TestATokensLastUseReachesOtherProcesses(t *testing.T) {
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		ctx := t.Context()
		token := w.Token(account.NewToken{Name: "studio", Role: policy.Agent, Lifetime: 3 * time.Hour})
		replica := queue.New(w.Database.Open(t), "")
		wantLastUse := func(q *queue.Queue, want time.Time) {
			t.Helper()
			tokens, err := q.Accounts.Tokens(ctx, w.Local())
			w.OK(err)
			if got := tokens[0].LastUsedAt; !got.Equal(want) {
				t.Errorf("last used at %v, want %v", got, want)
			}
		}
		wantLastUse(w.Queue, time.Time{})

		w.OK(errOf(replica.Accounts.Authenticate(ctx, token)))
		w.Clock.Advance(time.Hour)
		latest := w.Store.Now()
		w.OK(errOf(w.Accounts.Authenticate(ctx, token)))
		wantLastUse(w.Queue, latest)

		stopped, stop := context.WithCancel(ctx)
		stop()
		w.Run(stopped) // A server saves its uses as it stops.
		wantLastUse(replica, latest)
		w.OK(replica.Accounts.SaveTokenUses(ctx)) // Its use is the earlier one.
		wantLastUse(replica, latest)

		w.Clock.Advance(2 * time.Hour)
		w.Refused(errOf(w.Accounts.Authenticate(ctx, token)), "unauthenticated")
		wantLastUse(w.Queue, latest)
	})
}
