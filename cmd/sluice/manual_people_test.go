package main

import "net/http"

var _ = onPage("people", func(r *manualReader) {
	r.run("user add kim").prints("/invitations/")
	r.run("token list").prints("refund-agent", "laptop")
})

var _ = onPage("teams", func(r *manualReader) {
	r.replace("2030-03-31", "2099-03-31") // A last day must be in the future.
	r.save("managers: {}", "policy.yaml")
	r.run("policy apply").prints("in force")
	r.api().Post("/api/v1/reviews", `{"key": "r", "title": "Refund order 17", "action": {"name": "refund.issue"}}`).
		Want(http.StatusCreated, `"team":"support"`)
	r.run("review list").prints("Refund order 17")
	r.api().Get("/api/v1/teams/finance").Want(http.StatusOK, `"fay"`, `"max"`, `"sam"`)
})

var _ = onPage("policy", func(r *manualReader) {
	r.save("small-refunds", "policy.yaml")
	r.run("policy apply").prints("in force")
})

var _ = onPage("notifications", func(r *manualReader) {
	r.save("support-chat", "policy.yaml")
	r.run("policy apply").prints("in force")
})
