package queuetest

import (
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/policy/account"
)

// AgentOf is Agent for a token that has an owner.
func (w *World) AgentOf(owner policy.Actor, name string) policy.Actor {
	w.T.Helper()
	token := w.Token(account.NewToken{Name: name, Role: policy.Agent, Owner: owner.Name})
	actor, err := w.Accounts.Authenticate(w.T.Context(), token)
	w.OK(err)
	return actor
}
