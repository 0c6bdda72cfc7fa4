package main

import (
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/sluice-console/sluice/web/webtest"
)

func TestTheDemosInvoicesGoOnWhenYouAct(t *testing.T) {
	t.Parallel()
	demo := demoCommand(t)
	demo.Env = append(demo.Env, "TMPDIR="+t.TempDir())
	server, secret, _ := strings.Cut(demo.start().says(`(http\S+/enter/\w+)`), "/enter/")
	you := webtest.NewCaller(t, server, "")
	you.Get("/enter/" + secret)

	demo.says("read invoice 1043, try 2")
	demo.says("reply for invoice 1042 was lost")
	topUp := url.Values{"key": {"k"}, "amount": {"1"}, "reason": {"a poor scan"}, "run_id": {"inv-1043"}}
	you.Post("/budgets/scanning/top-ups", topUp).Want(http.StatusSeeOther)
	demo.says("invoice 1043 is paid")

	paymentLink := regexp.MustCompile(`href="(/actions/[\w-]+)\?project=\w+">inv-1042/pay`)
	payment := paymentLink.FindStringSubmatch(you.Get("/outcomes").Body)[1]
	revision := regexp.MustCompile(`name="revision" value="(\d+)"`).FindStringSubmatch(you.Get(payment).Body)[1]
	resolution := url.Values{"choice": {"applied"}, "revision": {revision}, "note": {"on the statement"}}
	you.Post(payment+"/resolve", resolution).Want(http.StatusSeeOther)
	demo.says(`invoice 1042 is paid, with one call`)
}
