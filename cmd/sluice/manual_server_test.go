package main

import (
	"database/sql"
	"net/http"
	"path/filepath"

	"github.com/sluice-console/sluice/store/storetest"
)

// These are the scripts of the pages about running the server.

var _ = onPage("README", func(r *manualReader) {
	r.empty = true
	r.replace("go install ./cmd/sluice", "") // The test binary is sluice already. The script .ci/installed tries this.
	r.run("sluice serve")
	r.bash().await(`/setup/\w+`)
})

var _ = onPage("operations", func(r *manualReader) {
	r.empty = true
	r.replace("https://sluice.example.org", "https://localhost")
	r.standIn("https://id.example.org", http.NotFound) // Sluice starts without its provider.
	r.run("user add").prints("https://localhost/invitations/")
	r.run("--oidc-issuer")
	r.sh("curl " + r.url() + "/login").prints("/login/oidc")
	r.run("/metrics").prints(`sluice_outcomes_unknown{project="default"} 0`)
})

var _ = onPage("upgrading", func(r *manualReader) {
	r.run("sluice backup").prints("ok: before-upgrade.backup")
	r.run("policy check").prints("the policy is valid")
	r.run("sluice verify").prints("the chain holds")
})

var _ = onPage("security", func(r *manualReader) {
	r.runRefused("/decision").prints(`"status":403`)
	r.api().Get("/api/v1/incidents").Want(http.StatusOK, "test-agent")
	r.sh(`sluice review show "$ID"`).prints("pending")
})

var _ = onPage("recovery", func(r *manualReader) {
	review := r.api().Post("/api/v1/reviews", `{"key": "card", "title": "Charge a card"}`).Want(http.StatusCreated)
	r.set("BACKUP", "sluice.backup", "REVIEW_ID", review.Field("id"))
	r.run("sluice backup").prints("ok: sluice.backup")
	r.sh("sluice backup other.backup --data mistyped").prints("This database is empty")
	r.sh("stop_server")
	r.run("user list").prints("dana")
	r.sh("sluice serve")
	r.run("after-recovery")
	r.api().Get("/api/v1/halts").Want(http.StatusOK, `"items":[]`)

	r.sh("stop_server")
	db := must(sql.Open("sqlite3", filepath.Join(r.dir, "sluice-data", "sluice.db")))(r.t)
	const cut = `DELETE FROM events WHERE stream = 'default'
		AND seq = (SELECT max(seq) FROM events WHERE stream = 'default')`
	must(db.ExecContext(r.t.Context(), cut))(r.t)
	noError(r.t, db.Close())
	r.bash().start("sluice serve", true)().prints("refusing to serve")
	r.run("--accept-lost-events")
	r.run("sluice erase")
	r.sh("sluice audit export").prints("review.erased")

	r.set("POSTGRES_URL", storetest.Postgres(r.t).Options.PostgresURL)
	r.run("sluice copy").prints("the copy verifies")
})
