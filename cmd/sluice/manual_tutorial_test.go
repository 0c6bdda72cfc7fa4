package main

import (
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/sluice-console/sluice/internal/testenv"
	"github.com/sluice-console/sluice/web/webtest"
)

var _ = onPage("tutorial", func(r *manualReader) {
	r.empty = true
	r.sh(`ln -s "$REPOSITORY/docs" docs`)
	testenv.Program(r.t, "python3")
	bank := freeAddress(r.t)
	r.replace("9000", strings.TrimPrefix(bank, "127.0.0.1:"))
	r.run("sluice serve")
	setUp := r.bash().await(`/setup/\w+`)
	dana := webtest.NewCaller(r.t, r.url(), "")
	dana.Post(setUp, url.Values{"username": {"dana"}, "password": {"correct horse"}})

	invitation := r.run("user add sam").find(`/invitations/\w+`)
	sam := webtest.NewCaller(r.t, r.url(), "")
	sam.Post(invitation, url.Values{"password": {"battery staple"}})

	// A reader is slower than the bank's start. This also shows that the bank needs its key.
	r.sh("command curl -s --retry 60 --retry-delay 1 --retry-connrefused -d {} " + bank).prints("wrong key")
	wait := r.start("/gateway/bank/refunds")
	var page string
	testenv.Eventually(r.t, "the refund in sam's queue", func() bool {
		page = regexp.MustCompile(`/reviews/[0-9a-f-]{36}`).FindString(sam.Get("/").Body)
		return page != ""
	})
	dana.Get("/budgets/refunds").Want(http.StatusOK).Lacks("$380.00")
	review := sam.Get(page).Want(http.StatusOK, "support", "$120.00", "1042", "Approve")
	sam.Submit(page+"/decision", review.Filled(page+"/decision", "choice", "approve"))
	wait().prints(r.take("refunded"))

	r.run("/budgets/refunds").prints(`"spent":"120.00"`, `"available":"380.00"`)
	dana.Get("/budgets").Want(http.StatusOK, "$120.00", "$380.00")
	dana.Get("/audit").Want(http.StatusOK, "sam", "refund-agent")
})
