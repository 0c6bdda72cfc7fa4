package client

import (
	"net/http"
	"strconv"
	"testing"
	"time"
)

// Whatever a proxy answers, a refusal has a code, the status that came with it,
// and no shorter a wait than was asked for.
func FuzzRefusal(f *testing.F) {
	f.Add([]byte(`{"status": 200, "code": "halted", "detail": "d", "review_id": "r"}`), "30")
	f.Add([]byte("<html>Bad gateway</html>"), "Fri, 31 Dec 1999 23:59:59 GMT")
	f.Add([]byte(`{"code": 5}`), "-1")
	f.Add([]byte("null"), "9999999999")
	f.Fuzz(func(t *testing.T, body []byte, retryAfter string) {
		header := http.Header{"Retry-After": {retryAfter}}
		refusal := refusalFrom(&http.Response{StatusCode: http.StatusServiceUnavailable, Header: header}, body)
		if Code(refusal) == "" || refusal.Status != http.StatusServiceUnavailable {
			t.Fatalf("the refusal is %+v", refusal)
		}
		const day = 86400
		seconds, err := strconv.Atoi(retryAfter)
		if err == nil && seconds >= 0 && refusal.RetryAfter < time.Duration(min(seconds, day))*time.Second {
			t.Fatalf("%d seconds were asked for, and the wait is %s", seconds, refusal.RetryAfter)
		}
	})
}
