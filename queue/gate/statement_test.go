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

func (d desk) preview(statement gate.Statement) (preview gate.Preview, settlements []gate.Settlement) {
	d.T.Helper()
	preview, err := d.Gate.PreviewStatement(d.T.Context(), d.dana, statement)
	d.OK(err)
	for _, proposal := range preview.Settle {
		settlements = append(settlements, proposal.Settlement)
	}
	return preview, settlements
}

func TestOneUploadSettlesAnOutage(t *testing.T) {
	testenv.Slow(t, "it makes 300 calls")
	each(t, func(t *testing.T, d desk) {
		file := "\ufeffAcme Render;;;\r\nStatement for January;;;\r\n;;;\r\nIdempotency key;Status;Amount (USD);Transaction ID\r\n"
		for i := range 300 {
			key := fmt.Sprint("shot-", i)
			d.begin(pay(key, vendor("acme"), cost("0.25"), func(q *gate.Request) { q.TraceID = key }))
			if i < 200 {
				file += fmt.Sprintf("%s;Paid;0,20;tx%d\r\n", key, i)
			} else if i < 250 {
				file += key + ";Failed;;\r\n"
			}
		}
		d.Advance(2 * time.Minute)
		equal(t, "unknowns", d.unknowns(), 300)

		statement := gate.Statement{File: []byte(file + ";Total;40,00;\r\n"), Vendor: "acme", CompleteUntil: d.Clock.Now()}
		preview, settlements := d.preview(statement)
		equal(t, "the preview", fmt.Sprint(len(preview.Settle), len(preview.Leave), preview.Unmatched), "300 0 1")
		equal(t, "unknowns after a preview", d.unknowns(), 300)
		_, err := d.Gate.SettleMany(t.Context(), d.agent, "mine", settlements)
		d.Refused(err, "forbidden")
		for range 2 {
			_, err = d.Gate.SettleMany(t.Context(), d.dana, "January statement", settlements)
			d.OK(err)
		}
		equal(t, "unknowns", d.unknowns(), 0)
		equal(t, "records", len(d.Events("action.found")), 300)
		d.wantMoney("40", "0")
		pending, err := d.Reviews.List(t.Context(), d.dana, review.Filter{})
		d.OK(err)
		equal(t, "pending reviews", len(pending.Items), 0)
		equal(t, "a remote ID", d.action(settlements[7].ActionID).RemoteID(), "tx7")
	})
}

func TestAStatementLeavesWhatItCannotBeSureOf(t *testing.T) {
	each(t, func(t *testing.T, d desk) {
		d.Policy("gate: {breaker: {failure_rate: 1}}")
		want := map[string]string{
			"pending": "neither applied nor not applied", "twice": "charges it again", "refund": "negative", "euros": "not in USD",
			"007": "leading zeros", "müller": "accents", "recent": "after the statement ends", "slow": "slow worker", "nova": "not sent to acme",
		}
		for _, key := range strings.Fields("pending twice refund euros 007 müller café") {
			d.begin(pay(key, vendor("acme")))
		}
		d.begin(pay("nova", vendor("nova")))
		d.Advance(2 * time.Minute)
		for _, key := range []string{"recent", "slow"} {
			d.report(d.begin(pay(key, vendor("acme"))), gate.Unknown)
		}
		preview, _ := d.preview(gate.Statement{Vendor: "acme", CompleteUntil: d.Clock.Now(), File: []byte(`key,status,amount,id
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
` + "cafe\u0301,paid,10,j")})
		equal(t, "what is left", len(preview.Leave), len(want))
		for _, left := range preview.Leave {
			equal(t, left.Key+": "+left.Remark, strings.Contains(left.Remark, want[left.Key]), true)
		}
		equal(t, "what is settled", fmt.Sprintf("%d %s %t", len(preview.Settle), preview.Settle[0].RemoteID, preview.Settle[0].Applied), "1 j true")
	})
}

func TestAStalePreviewCannotClearALaterAttempt(t *testing.T) {
	each(t, func(t *testing.T, d desk) {
		request := pay("a", recovery(gate.Idempotent))
		d.begin(request)
		d.Advance(2 * time.Minute)
		_, settlements := d.preview(gate.Statement{File: []byte("key,status\na,failed")})
		d.begin(request)
		d.Advance(2 * time.Minute)
		outcomes, err := d.Gate.SettleMany(t.Context(), d.dana, "old statement", settlements)
		d.OK(err)
		equal(t, "the code", outcomes[0].Code, "attempt_closed")
		d.wantMoney("0", "10")
	})
}

func TestAStatementThatCannotBeReadSaysWhy(t *testing.T) {
	each(t, func(t *testing.T, d desk) {
		d.begin(pay("a"))
		for file, cause := range map[string]string{
			"key,amount\na,1":           "no column named status",
			"key,status":                "no rows",
			"key,status\n7.30195E+18,1": "line 2 has the key 7.30195E+18",
			"key,status\nb,paid":        "names no action",
		} {
			_, err := d.Gate.PreviewStatement(t.Context(), d.dana, gate.Statement{File: []byte(file)})
			equal(t, fmt.Sprint(err), strings.Contains(fmt.Sprint(err), cause), true)
		}
	})
}
