package gateway_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/sluice-console/sluice/web/webtest"
)

func (f *bankFixture) postForm(path, form string) webtest.Response {
	f.t.Helper()
	caller := f.inRun("run-1")
	caller.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	return caller.Post(path, form)
}

func wantAmbiguous(t *testing.T, what string, answer webtest.Response) {
	t.Helper()
	if answer.Status != http.StatusBadRequest || !strings.Contains(answer.Body, `"ambiguous_request"`) {
		t.Errorf("%.80s: %d %s", what, answer.Status, answer.Body)
	}
}

// padding is a form of n fields, which are sent before amount.
func padding(n int) string {
	fields := url.Values{}
	for i := range n {
		fields.Set(fmt.Sprint("a", i), "")
	}
	return fields.Encode()
}

func TestFieldsThatAServerWouldMergeRenameOrDropAreRefused(t *testing.T) {
	t.Parallel()
	f := newBankFixture(t, webtest.SQLite(t))
	f.Policy(approveRefunds)
	for _, fields := range []string{
		"charge=z&amount=1&[amount]=900000",
		"[amount]=900000",
		"amount=1&%5Bamount%5D=900000",
		"amount=1&amount]=900000",
		"amount=1&+amount=900000",
		"+amount=900000",
		"amount=1&amount%09=900000",
		"=900000",
		"amount=1&amount[]=900000",
		"amount=1&Amount[0]=900000",
		"amount=1&amount[a][b]=900000",
		"unit_amount=1&unit.amount=900000",
		"unit_amount=1&unit+amount=900000",
		"unit_amount=1&unit[amount=900000",
		"line_items[0]=1&line.items[0]=900000",
		"item[amount]=1&item.amount=900000",
		"item[amount]=1&item[Amount]=900000",
		"item[amount]=1&item[amount][]=900000",
		"item[amount]=1&item[amount]x=900000",
		"item[amount]=1&item[amount].x=900000",
		"item[amount]=1&item[[amount]]=900000",
		"items[0][amount]=1&items[0].x[amount]=900000",
		"items[0][amount]=1&items[][amount]=900000",
		"items[0]=1&items[+]=900000",
		"item[amount]=1&item" + strings.Repeat("[a]", 65) + "=",
		".method=DELETE",
		"_method[]=DELETE",
		padding(1000) + "&amount=1",
	} {
		wantAmbiguous(t, "the form "+fields, f.postForm(refunds, fields))
		wantAmbiguous(t, "the query "+fields, f.agent.Get(charge+"?"+fields))
	}
	for _, query := range []string{"unit_amount[]=9", "unit.amount=9", "item[other]=9", "ITEM=9"} {
		wantAmbiguous(t, query+" with a form", f.postForm(refunds+"?"+query, "unit_amount=1&item[amount]=1"))
		wantAmbiguous(t, query+" with JSON", f.agent.Post(refunds+"?"+query, `{"unit_amount": 1, "item": {"amount": 1}}`))
	}
	f.wantBank(0, 0)
}

func TestTheFieldsOfOrdinaryClientsArriveUnchanged(t *testing.T) {
	t.Parallel()
	f := newBankFixture(t, webtest.SQLite(t))
	f.Policy(approveRefunds)
	for i, fields := range []string{
		"metadata[a]=1&items[0][price]=x&items[0][quantity]=2&items[1][price]=y&expand[]=a",
		"metadata[order+id]=1&metadata[order_id]=2&metadata[order.id]=3&metadata[größe]=4",
		"items[][price]=x&items[][quantity]=2",
		"items[0].price=x&items[0].tax.rate=2&items[1].price=y",
		"created[gte]=1&created[lt]=2&DateSent>=3&$filter=a[0]&tweet.fields=id&first+name=a",
		"subject=1&subject.name=a&Tag.1.Key=a&Tag.1.Value=b",
		padding(999) + "&amount=1",
	} {
		sent, err := url.ParseQuery(fields)
		f.OK(err)
		f.postForm(refunds+"?version=1", fields).Want(http.StatusOK)
		f.agent.Get(charge + "?" + sent.Encode()).Want(http.StatusOK)
		got := f.bank.calls()[2*i:]
		if got[0].body != sent.Encode() || got[1].target != "/v1/charges/ch_1?"+sent.Encode() {
			t.Errorf("%.80s arrived as %.80s and %.80s", fields, got[0].body, got[1].target)
		}
	}
	// In JSON, a name is only a name.
	f.agent.Post(refunds, `{"a": 1, "[a]": 2, "a[]": 3, " a": 4, "a.b": 5, "a_b": 6, "": 7}`).Want(http.StatusOK)
}

func TestAReviewerCannotAddAFieldWithTwoReadings(t *testing.T) {
	t.Parallel()
	f := newBankFixture(t, webtest.SQLite(t))
	id := f.pending(f.postForm(refunds, "amount=1"))
	f.approveEdited(id, `{"path": "/v1/refunds", "query": {}, "headers": {}, "body": {"amount": "1", "amount[]": "9"}}`)
	if f.pending(f.postForm(refunds, "amount=1")) == id {
		t.Error("the call did not get a new review")
	}
	f.wantBank(0, 0)
}
