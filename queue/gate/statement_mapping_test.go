package gate_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluice-console/sluice/queue/gate"
)

// lose makes calls of 10.00 to acme whose outcomes are all unknown.
func (f fixture) lose(keys ...string) {
	f.T.Helper()
	for _, key := range keys {
		f.begin(pay(key, vendor("acme")))
	}
	f.Advance(2 * time.Minute)
}

// says puts a preview into words: a line for each row that is settled or left.
func (f fixture) says(file string, mapping gate.Mapping) string {
	f.T.Helper()
	preview, _ := f.preview(gate.Statement{File: []byte(file), Vendor: "acme", Mapping: mapping})
	var lines []string
	for _, p := range preview.Settle {
		line := p.Key + " not applied"
		if p.Applied {
			line = fmt.Sprint(p.Key, " applied at ", p.Cost)
		}
		lines = append(lines, strings.TrimSuffix(line+": "+p.Remark, ": "))
	}
	for _, p := range preview.Leave {
		lines = append(lines, p.Key+" left: "+p.Remark)
	}
	if preview.Agreed > 0 {
		lines = append(lines, fmt.Sprint(preview.Agreed, " agreed"))
	}
	return strings.Join(lines, "\n")
}

// wantReadings checks what each file says. A wanted text that ends in "…" is only the start.
func (f fixture) wantReadings(mapping gate.Mapping, readings map[string]string) {
	f.T.Helper()
	for file, want := range readings {
		got := f.says(file, mapping)
		if start, partial := strings.CutSuffix(want, "…"); got != want && (!partial || !strings.HasPrefix(got, start)) {
			f.T.Errorf("%q gives %q, want %q", file, got, want)
		}
	}
}

func TestAStatementNeverMisreadsMoneyInSilence(t *testing.T) {
	each(t, func(_ *testing.T, f fixture) {
		f.lose("k")
		const (
			unread  = "k left: no amount was read, and the column …"
			euros   = "k left: its amount is in …"
			back    = "k applied at 9.00: money may have gone the other way…"
			unsure  = "k applied at 9.00: it may not be in USD…"
			clean   = "k applied at 9.00"
			theHold = "k applied at <nil>"
		)
		f.wantReadings(gate.Mapping{}, map[string]string{
			"Reference;Status;Amount paid\nk;Paid;250,00": unread,
			"key;status;Betrag\nk;paid;250,00 kr":         unread,
			"key,status,Gross\nk,paid,250":                unread,
			"key,status,Amount (EUR)\nk,paid,10":          unread,
			"key,status,amount,debit\nk,paid,,9.00":       unread,
			"key,status,Importe\nk,paid,250":              theHold + ": no amount was read…",
			"key,status,amount\nk,paid,":                  theHold + ": its amount is empty…",
			"key,status,paid at,note\nk,paid,5.1.2027,ok": theHold,
			"key,status,when\nk,paid,\"Jan 5, 2027\"":     theHold,

			"key,status,Amount (€)\nk,paid,9":                 euros,
			"key,status,currency\nk,paid,EUR":                 euros,
			"key,status,amount,Ccy\nk,paid,9,EUR":             "k left: it may not be in USD…",
			"key,status,amount,Währung\nk,paid,9,eur":         unsure,
			"Payments in EUR\nkey,status,amount\nk,paid,9":    unsure,
			"key,status,Amount ($)\nk,paid,9":                 clean,
			"key,status,amount,currency,to\nk,paid,9,usd,EUR": clean,

			"key,status,amount,Direction\nk,paid,9,IN":      "k left: it is not money going out…",
			"key,status,amount,Direction\nk,failed,9,IN":    "k left: it is not money going out…",
			"key,status,amount\nk,failed,-9":                "k left: its amount is negative…",
			"key,status,amount,Type\nk,paid,9,Refund":       back,
			"key,status,amount,Refunded\nk,paid,9,4.00":     back,
			"key,status,amount,Refunded\nk,paid,9,0.00":     clean,
			"key,status,amount,Direction\nk,paid,9,OUT":     clean,
			"key,status,amount,Type\nk,paid,9,Credit card":  clean,
			"key,status\nk,-1":                              "k left: its status…",
			"key,status,amount,began_at,held\nk,paid,,,9.5": theHold,
		})
	})
}

func TestASignThatCurrenciesShareDoesNotSayWhichOneItIs(t *testing.T) {
	each(t, func(_ *testing.T, f fixture) {
		f.lose("k")
		const (
			left   = "k left: it may not be in USD…"
			unsure = "k applied at 9.00: it may not be in USD…"
			clean  = "k applied at 9.00"
		)
		f.wantReadings(gate.Mapping{}, map[string]string{
			"key,status,amount,Ccy\nk,paid,$9.00,CAD":          left,
			"key,status,Amount ($),Ccy\nk,paid,9,aud":          left,
			"key,status,amount,Ccy\nk,paid,$9.00,C$":           left,
			"Payments in CAD\nkey,status,amount\nk,paid,$9.00": unsure,
			"key,status,amount,currency\nk,paid,9,":            unsure,
			"key,status,amount,to\nk,paid,$9.00,EUR":           clean,
			"key,status,amount,to\nk,paid,USD 9.00,CAD":        clean,
		})
	})
}

func TestAMappingWithNoStatusNeverBooksAFailureInSilence(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		f.lose("k")
		// The vendor's files had no status when this was chosen.
		f.OK(f.Gate.RememberMapping(t.Context(), f.dana, "acme", gate.Mapping{Status: gate.NoColumn}))
		const (
			unsure = "k applied at 9.00: it may not have been applied…"
			clean  = "k applied at 9.00"
		)
		f.wantReadings(gate.Mapping{}, map[string]string{
			"key,amount,Status\nk,9,Failed":  "k left: it may not have been applied…",
			"key,amount,Status\nk,9,pending": unsure,
			"key,amount,Stage\nk,9,declined": unsure,
			"key,amount,Status\nk,9,paid":    clean,
			"key,amount,Gift\nk,9,no":        clean,
		})
	})
}

func TestAMappingSaysHowToReadAStatement(t *testing.T) {
	each(t, func(_ *testing.T, f fixture) {
		f.lose("k")
		for _, c := range []struct {
			mapping    gate.Mapping
			file, want string
		}{
			{gate.Mapping{Amount: "amount paid"}, "Reference;Status;Amount paid\nk;Paid;2,50", "k applied at 2.50"},
			{gate.Mapping{Amount: "Amount ($)"}, "key,status,Amount (€),Amount ($)\nk,paid,8,9", "k applied at 9.00"},
			{gate.Mapping{Amount: "Net EUR"}, "key,status,Net EUR\nk,paid,8", "k left: its amount is in EUR, not USD"},
			{gate.Mapping{Amount: gate.NoColumn}, "key,status,amount\nk,paid,8", "k applied at <nil>: no amount was read…"},
			{gate.Mapping{Status: gate.NoColumn, Sign: gate.NegativeSign}, "key,amount\nk,-8", "k applied at 8.00"},
			{gate.Mapping{Sign: gate.NegativeSign}, "key,status,amount\nk,paid,8", "k left: its amount is positive…"},
			{gate.Mapping{Direction: gate.MoneyIn}, "key,status,amount,direction\nk,paid,8,in", "k applied at 8.00"},
			{gate.Mapping{Statuses: map[string]string{"✓": gate.Applied}}, "key,status\nk,✓", "k applied at <nil>"},
			{gate.Mapping{Statuses: map[string]string{"OK": gate.MeansUnclear}}, "key,status\nk,ok", "k left: its status…"},
			{gate.Mapping{Statuses: map[string]string{"new": gate.MeansSkip}}, "key,status\nk,new", "k left: every row…"},
		} {
			f.wantReadings(c.mapping, map[string]string{c.file: c.want})
		}
		for cause, mapping := range map[string]gate.Mapping{
			`names the column "Gross", but the statement has key, status`: {Amount: "Gross"},
			"must name a column":     {Key: gate.NoColumn},
			"is added to the amount": {Status: "status", Fee: "status"},
			"must be one of":         {Statuses: map[string]string{"paid": "yes"}},
			"gives two meanings":     {Statuses: map[string]string{"paid": gate.Applied, "Paid": gate.NotApplied}},
		} {
			statement := gate.Statement{File: []byte("key,status\nk,paid"), Mapping: mapping}
			_, err := f.Gate.PreviewStatement(f.T.Context(), f.dana, statement)
			wantText(f.T, fmt.Sprint(err), cause)
		}
	})
}

func TestRowsThatConflictAreLeftForAPerson(t *testing.T) {
	each(t, func(_ *testing.T, f fixture) {
		f.lose("k")
		const (
			header  = "key,status,id\n"
			retried = "k applied at <nil>: line …"
		)
		f.wantReadings(gate.Mapping{Statuses: map[string]string{"reversed": gate.NotApplied}}, map[string]string{
			header + "k,paid,\nk,cancelled,":             `k left: line 3 says the opposite: "cancelled"`,
			header + "k,paid,a\nk,cancelled,b":           "k left: line 3 says the opposite…",
			header + "k,cancelled,b\nk,paid,a":           "k left: line 2 says the opposite…",
			header + "k,failed,a\nk,voided,b\nk,paid,c":  "k left: line 3 says the opposite…",
			header + "k,paid,a\nk,reversed,b":            "k left: line 3 says the opposite…",
			header + "k,paid,a\nk,failed,":               "k left: line 3 says the opposite…",
			header + "k,failed,a\nk,paid,a":              "k left: line 2 says the opposite…",
			header + "k,paid,\nk,paid,":                  "k left: line 3 charges it again",
			header + "k,paid,a\nk,paid,b\nk,cancelled,b": "k left: line 3 charges it again",
			header + "k,failed,\nk,paid,a":               retried,
			header + "k,paid,b\nk,failed,a":              retried,
			header + "k,paid,a\nk,paid,a":                "k applied at <nil>",
			header + "k,failed,a\nk,cancelled,b":         "k not applied",
		})
	})
}

// Each export pays "paid" 9.50 and fails "failed". It gives "returned" back, and has "euros" in another currency.
var exportMappings = map[string]gate.Mapping{
	"stripe": {Key: "sluice_key (metadata)"},
	"paypal": {
		Key: "Invoice Number", Amount: "Net", Sign: gate.NegativeSign,
		Statuses: map[string]string{"Denied": gate.NotApplied},
	},
	"adyen": {
		Key: "Merchant Reference", Status: "Type", Amount: "Gross Credit (GC)", Currency: "Gross Currency",
		RemoteID: "Psp Reference", Statuses: map[string]string{"SentForSettle": gate.MeansSkip, "Refused": gate.NotApplied},
	},
	"wise": {Amount: "Source amount (after fees)", Fee: "Source fee amount", Currency: "Source currency"},
}

func TestRealLayoutsSettleAfterOneMapping(t *testing.T) {
	for name, mapping := range exportMappings {
		t.Run(name, func(t *testing.T) {
			each(t, func(_ *testing.T, f fixture) { f.settleExport(name, mapping) })
		})
	}
}

func (f fixture) settleExport(name string, mapping gate.Mapping) {
	t, ctx := f.T, f.T.Context()
	f.Policy("gate: {breaker: {min_calls: 100}}")
	f.lose("paid", "failed", "returned", "euros")
	file, err := os.ReadFile("testdata/statements/" + name + ".csv")
	f.OK(err)
	statement := gate.Statement{File: file, Vendor: "acme"}
	unmapped, _ := f.Gate.PreviewStatement(ctx, f.dana, statement) // Most are refused.
	if slices.ContainsFunc(unmapped.Settle, func(p gate.Proposal) bool { return p.Applied }) {
		t.Errorf("with no mapping, it books %+v", unmapped.Settle)
	}
	layout, err := f.Gate.DescribeStatement(ctx, f.dana, statement)
	f.OK(err)
	equal(t, "it offers its columns", len(layout.Columns) >= 20, true)

	f.OK(f.Gate.RememberMapping(ctx, f.dana, "acme", mapping))
	lines := strings.Split(f.says(string(file), gate.Mapping{}), "\n")
	slices.Sort(lines)
	equal(t, "the rows", len(lines), 4)
	wantText(t, lines[0], "euros left: its amount is in ")
	equal(t, "the failure", lines[1], "failed not applied")
	equal(t, "the payment", lines[2], "paid applied at 9.50")
	wantText(t, lines[3], "returned left: ")

	_, settlements := f.preview(statement)
	_, err = f.Gate.SettleMany(ctx, f.dana, "January", settlements)
	f.OK(err)
	f.wantMoney("9.50", "20")
	again, _ := f.preview(statement)
	equal(t, "settled and agreed a second time", fmt.Sprint(len(again.Settle), again.Agreed), "0 2")
}

func TestAMappingIsRememberedForItsVendorOnly(t *testing.T) {
	each(t, func(t *testing.T, f fixture) {
		f.lose("k")
		mapping := gate.Mapping{Key: "Invoice", Amount: "Net", Statuses: map[string]string{"Sent": gate.Applied}}
		f.Refused(f.Gate.RememberMapping(t.Context(), f.agent, "acme", mapping), "forbidden")
		for range 2 {
			f.OK(f.Gate.RememberMapping(t.Context(), f.dana, "acme", mapping))
		}
		equal(t, "records", len(f.Events("statement.mapped")), 1)

		const file = "Invoice,Status,Gross,Net\nk,SENT,9,8"
		equal(t, "the reading", f.says(file, gate.Mapping{}), "k applied at 8.00")
		equal(t, "the reading of another column", f.says(file, gate.Mapping{Amount: "Gross"}), "k applied at 9.00")
		_, err := f.Gate.PreviewStatement(t.Context(), f.dana, gate.Statement{File: []byte(file), Vendor: "nova"})
		wantText(t, fmt.Sprint(err), "no column named key", "Invoice, Status, Gross, Net")

		preview, _ := f.preview(gate.Statement{File: []byte("key,status,amount\nk,paid,7"), Vendor: "acme"})
		equal(t, "the remembered mapping", preview.Remembered, gate.MappingUnfit)
		equal(t, "the amount's column", preview.Mapping.Amount, "amount")
	})
}
