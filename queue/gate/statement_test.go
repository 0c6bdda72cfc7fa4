package gate_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/testenv"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/review"
)

func (f fixture) preview(statement gate.Statement) (preview gate.Preview, settlements []gate.Settlement) {
	f.T.Helper()
	preview, err := f.Gate.PreviewStatement(f.T.Context(), f.dana, statement)
	f.OK(err)
	for _, proposal := range preview.Settle {
		settlements = append(settlements, proposal.Settlement)
	}
	return preview, settlements
}

func TestOneUploadSettlesAnOutage(t *testing.T) {
	testenv.Slow(t, "it makes 300 calls")
	each(t, func(t *testing.T, f fixture) {
		file := "\ufeffAcme Render;;;\r\nStatement for January;;;\r\n;;;\r\n" +
			"Idempotency key;Status;Amount (USD);Transaction ID\r\n"
		for i := range 300 {
			key := fmt.Sprint("shot-", i)
			f.begin(pay(key, vendor("acme"), cost("0.25"), func(q *gate.Request) { q.TraceID = key }))
			if i < 200 {
				file += fmt.Sprintf("%s;Paid;0,20;tx%d\r\n", key, i)
			} else if i < 250 {
				file += key + ";Failed;;\r\n"
			}
		}
		f.Advance(2 * time.Minute)
		equal(t, "unknowns", f.unknowns(), 300)

		file += ";Total;40,00;\r\n"
		statement := gate.Statement{File: []byte(file), Vendor: "acme", CompleteUntil: f.Clock.Now()}
		preview, settlements := f.preview(statement)
		equal(t, "the preview", fmt.Sprint(len(preview.Settle), len(preview.Leave), preview.Unmatched), "300 0 1")
		equal(t, "unknowns after a preview", f.unknowns(), 300)
		_, err := f.Gate.SettleMany(t.Context(), f.agent, "mine", settlements)
		f.Refused(err, "forbidden")
		for range 2 {
			_, err = f.Gate.SettleMany(t.Context(), f.dana, "January statement", settlements)
			f.OK(err)
		}
		equal(t, "unknowns", f.unknowns(), 0)
		equal(t, "records", len(f.Events("action.found")), 300)
		f.wantMoney("40", "0")
		pending, err := f.Reviews.List(t.Context(), f.dana, review.Filter{})
		f.OK(err)
		equal(t, "pending reviews", len(pending.Items), 0)
		equal(t, "a remote ID", f.action(settlements[7].ActionID).RemoteID(), "tx7")
	})
}

func TestAStatementLeavesWhatItCannotBeSureOf(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		f.Policy("gate: {breaker: {failure_rate: 1}}")
		want := map[string]string{
			"pending": "neither applied nor not applied",
			"twice":   "charges it again",
			"refund":  "negative",
			"euros":   "not in USD",
			"007":     "leading zeros",
			"müller":  "accents",
			"recent":  "after the statement ends",
			"slow":    "too early",
			"nova":    "not sent to acme",
		}
		for _, key := range strings.Fields("pending twice refund euros 007 müller café") {
			f.begin(pay(key, vendor("acme")))
		}
		f.begin(pay("nova", vendor("nova")))
		f.Advance(2 * time.Minute)
		for _, key := range []string{"recent", "slow"} {
			f.report(f.begin(pay(key, vendor("acme"))), gate.Unknown)
		}
		const file = `key,status,amount,id
pending,processing,10,a
twice,paid,10,b
twice,paid,10,c
refund,paid,-10,d
euros,paid,€10,e
7,paid,10,f
m?ller,paid,10,k
slow,failed,,g
nova,paid,10,h
café,declined,10,i
` + "cafe\u0301,paid,10,j"
		preview, _ := f.preview(gate.Statement{Vendor: "acme", CompleteUntil: f.Clock.Now(), File: []byte(file)})
		equal(t, "what is left", len(preview.Leave), len(want))
		for _, left := range preview.Leave {
			equal(t, left.Key+": "+left.Remark, strings.Contains(left.Remark, want[left.Key]), true)
		}
		equal(t, "what is settled", len(preview.Settle), 1)
		equal(t, "its remote ID", preview.Settle[0].RemoteID, "j")
		equal(t, "it was applied", preview.Settle[0].Applied, true)
	})
}

func TestAStalePreviewCannotClearALaterAttempt(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		request := pay("a", recovery(gate.Idempotent))
		f.begin(request)
		f.Advance(2 * time.Minute)
		_, settlements := f.preview(gate.Statement{File: []byte("key,status\na,failed")})
		f.begin(request)
		f.Advance(2 * time.Minute)
		outcomes, err := f.Gate.SettleMany(t.Context(), f.dana, "old statement", settlements)
		f.OK(err)
		equal(t, "the code", outcomes[0].Code, "attempt_closed")
		f.wantMoney("0", "10")
	})
}

func TestAStatementThatCannotBeReadSaysWhy(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		f.begin(pay("a"))
		for file, cause := range map[string]string{
			"key,amount\na,1":           "no column named status",
			"key,status":                "no rows",
			"key,status\n7.30195E+18,1": "line 2 has the key 7.30195E+18",
			"key,status\nb,paid":        "names no action",
		} {
			_, err := f.Gate.PreviewStatement(t.Context(), f.dana, gate.Statement{File: []byte(file)})
			wantText(t, fmt.Sprint(err), cause)
		}
	})
}
