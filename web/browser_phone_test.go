package web_test

import (
	"testing"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/web/webtest"
)

func TestOnAPhoneADecisionWaitsForTheNetworkAndATimeOpensByTouch(t *testing.T) {
	s := webtest.SQLite(t)
	id := s.Submit(s.Agent("helpdesk"), review.Request{Key: "Refund"}).ID
	b := s.Browser(s.Person("lena", policy.Approver))
	b.Phone()
	b.Open("/")
	b.Until(`document.querySelector("#rows").getBoundingClientRect().top < 280`) // The header leaves room for the list.
	b.Open(review.Path(id))
	b.Fill("[name=note]", "Too late")
	b.Offline(func() {
		b.Eval(`(Object.defineProperty(navigator, "onLine", {value: false, configurable: true}),
			dispatchEvent(new Event("offline")), "")`)
		b.Sees("#connection", "Reconnecting")
		b.Click("button", "Reject")
		b.Sees("#sending", "Not sent: you are offline")
	})
	b.Eval(`(delete navigator.onLine, "")`)
	b.Follow("Reject")

	b.Open(review.Path(id))
	b.Sees(".review .quoted", "lena: Too late")
	b.Click(".review header time", "just now")
	b.Sees(".review header time", s.Store.Now().Format("2006"))
}
