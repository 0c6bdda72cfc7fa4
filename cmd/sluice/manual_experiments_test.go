package main

import (
	"net"
	"path/filepath"
	"strconv"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/internal/testenv"
	"github.com/sluice-console/sluice/queue/report/reporttest"
)

var _ = onPage("experiments", func(r *manualReader) {
	testenv.Program(r.t, "python3")
	r.set("XDG_STATE_HOME", r.dir)
	r.replace("plan=docs/", "plan=$REPOSITORY/docs/")
	r.save("required_plans", "policy.yaml")
	lee := client.New(r.url(), r.seed.lee)
	decide := func(choice string) {
		review := r.pending()
		ballot := client.Ballot{Choice: choice, Revision: review.Revision, Note: "I ran it again."}
		must(lee.Decide(r.t.Context(), review.ID, ballot))(r.t)
	}

	wait := r.start("release check")
	decide("approve") // the plan
	decide("approve") // the report
	wait().prints("PASS", "Release v1.4.0 is qualified")

	r.write("mistake.json", string(reporttest.DuplicateCharge(reporttest.Plan(r.t)).JSON()))
	r.set("REPORT", r.sh("sluice report send mistake.json").find(`http://\S+`))
	decide("reject")
	r.asAdmin()
	r.run("report ask-again").prints("back in the queue")
	r.run("report withdraw").prints("until a second reviewer agrees")

	r.write("journal.json", greenJournal)
	r.run("journal.json").prints("journal.json: inconclusive")
})

var _ = onPage("experiment-formats", func(r *manualReader) {
	r.empty = true
	r.save("hypothesis", "plan.yaml")
	r.run("plan check").prints("plan lost-reply is valid")
	r.save("not_applicable", "more.yaml")
	r.sh("cat plan.yaml more.yaml | sluice plan check -").prints("weakening: not_applicable.alert_quality")
})

var _ = onPage("lab", func(r *manualReader) {
	testenv.Program(r.t, "python3")
	r.empty = true
	r.set("XDG_STATE_HOME", filepath.Join(r.dir, "state"))
	listener := must(new(net.ListenConfig).Listen(r.t.Context(), "tcp", "127.0.0.1:0"))(r.t)
	port := strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
	noError(r.t, listener.Close())
	r.replace("8000", port)
	r.replace("sleep 1", "until command curl --silent http://127.0.0.1:"+port+"/hello.txt; do sleep 0.05; done")
	r.replace("~/.local/state", "$XDG_STATE_HOME")

	r.run("lab init").prints("PASS")
	r.runRefused("no-retry.yaml").prints("FAIL", "“The worker succeeds” did not hold")
	r.run("lab list").prints("gateway-lost-response")
})
