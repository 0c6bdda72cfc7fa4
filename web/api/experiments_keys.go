package api

import "github.com/sluice-console/sluice/queue/experiment"

func (a *API) routeSigningKeys() {
	route(a, op{
		route:   "GET /signing-keys",
		id:      "list-signing-keys",
		tag:     experimentsTag,
		summary: "List signing keys, revoked ones too",
	}, a.listSigningKeys)
	route(a, op{
		route:    "POST /signing-keys",
		id:       "register-signing-key",
		tag:      experimentsTag,
		summary:  "Trust the reports that a key signs",
		statuses: creates,
		detail:   "Takes an admin's token. Refusals: 409 already_exists, name_taken, key_revoked, too_many_keys.",
	},
		a.registerSigningKey)
	route(a, op{
		route:   "POST /signing-keys/{id}/revoke",
		id:      "revoke-signing-key",
		tag:     experimentsTag,
		summary: "Stop trusting a key",
		detail: "The key's name may stand for its ID. No report that it signed qualifies any more, " +
			"and it cannot be registered again.",
	}, a.revokeSigningKey)
}

func (a *API) listSigningKeys(c *call, query PagedLong, _ none) (list[experiment.SigningKey], error) {
	page, err := a.q.Experiments.KeyPage(c.ctx, c.actor, query.paging())
	if err != nil {
		return list[experiment.SigningKey]{}, err
	}
	return listOf(page, func(key experiment.SigningKey) experiment.SigningKey { return key }), nil
}

func (a *API) registerSigningKey(c *call, _ none, request experiment.NewKey) (experiment.SigningKey, error) {
	key, created, err := a.q.Experiments.RegisterKey(c.ctx, c.actor, request)
	c.createdIf(created)
	return key, err
}

func (a *API) revokeSigningKey(c *call, p ByID, request reasonRequest) (experiment.SigningKey, error) {
	return a.q.Experiments.RevokeKey(c.ctx, c.actor, c.unescaped(p.ID), request.Reason)
}
