package main

import "net/http"

var _ = onPage("budgets", func(r *manualReader) {
	r.run("/costs?month").prints("adjustments,,,12.50,0.00", ",550.00,12.50,0.00,537.50")
	r.run("/spend?").prints(",render,12.50")
	r.runRest().prints(`"closure"`)
})

var _ = onPage("statements", func(r *manualReader) {
	r.api().Post("/api/v1/budgets", `{"name": "payments", "ceiling": 1000}`).Want(http.StatusCreated)
	r.sh(`for invoice in 1042 1043; do
		as_agent() { curl "$SLUICE_URL/api/v1/$1" -H "Authorization: Bearer $AGENT_TOKEN" -d "$2"; }
		id=$(as_agent actions '{"key": "inv-'$invoice'/pay", "attempt_id": "a", "vendor": "bank", "budget": "payments",
			"cost": 250, "action": {"name": "invoice.pay", "args": {"invoice": '$invoice'}}}' | jq -r .id)
		as_agent "actions/$id/result" '{"attempt_id": "a", "outcome": "unknown"}'
	done`)
	r.save("Invoice Number,Status", "january.csv")
	r.runRest()
	r.api().Get("/api/v1/budgets/payments").Want(http.StatusOK, `"spent":"250.00"`, `"held":"0.00"`)
})

var _ = onPage("audit", func(r *manualReader) {
	r.api().Post("/api/v1/budgets", `{"name": "payments", "ceiling": 1000}`).Want(http.StatusCreated)
	r.run("sluice audit verify").prints("ok: the chain of default holds", "match the checkpoint")
	r.run("sluice verify").prints("of default match the checkpoint", "of _accounts match the checkpoint")
})
