package account_test

import (
	"testing"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/policy/account"
	"github.com/sluice-console/sluice/queue/queuetest"
)

func TestOnlyAnAgentHasAnOwnerWhoMustBeAMember(t *testing.T) {
	queuetest.Each(t, func(t *testing.T, w *queuetest.World) {
		ctx := t.Context()
		w.Person("dana", policy.Approver)
		w.Person("omar", policy.Approver)
		w.OK(w.Accounts.SetDisabled(ctx, w.Local(), "omar", true))
		w.AddProject("studio").Person("vera", policy.Approver)
		for _, request := range []account.NewToken{
			{Role: policy.Monitor, Owner: "dana"},
			{Person: "dana", Owner: "dana"},
			{Role: policy.Agent, Owner: "vera"},
			{Role: policy.Agent, Owner: "omar"},
			{Role: policy.Agent, Owner: "da\x00na"},
		} {
			request.Name = "laptop"
			_, err := w.Accounts.CreateToken(ctx, w.Local(), request)
			if fault, refused := problem.As(err); !refused || fault.Field != "owner" {
				t.Errorf("%+v gives %v, want a refusal of its owner", request, err)
			}
		}

		w.Token(account.NewToken{Name: "laptop", Role: policy.Agent, Owner: "Dana"})
		for _, left := range []bool{false, true} {
			if left {
				w.OK(w.Accounts.SetDisabled(ctx, w.Local(), "dana", true))
			}
			tokens, err := w.Accounts.Tokens(ctx, w.Local())
			w.OK(err)
			if len(tokens) != 1 || tokens[0].Owner != "dana" || tokens[0].OwnerLeft != left {
				t.Errorf("the tokens are %+v, want one of dana's with OwnerLeft %t", tokens, left)
			}
		}
	})
}
