package gateway

import (
	"log/slog"
	"net/http"
	"slices"
	"strconv"

	"github.com/sluice-console/sluice/web/wire"
)

// passingCodes are the refusals, other than a 503, that a client may try again by itself: nothing was sent,
// and the cause may be gone in a moment.
var passingCodes = []string{"rate_limited", "budget_held", "upstream_unreachable"}

// Refuse answers with an error that vendors' own clients take for one. The body is a problem document with a member
// named error besides, without which Stripe's client would read it as a success.
func Refuse(w http.ResponseWriter, err error, log *slog.Logger) {
	p := wire.ProblemFor(err, log)
	retry := p.Status == http.StatusServiceUnavailable || slices.Contains(passingCodes, p.Code)
	adviseRetry(w.Header(), retry)
	p.With("error", map[string]string{"type": "sluice_error", "code": p.Code, "message": p.Detail}).Write(w)
}

// adviseRetry tells the clients of OpenAI, Anthropic and Stripe whether to send the request again by themselves.
func adviseRetry(header http.Header, retry bool) {
	header.Set("X-Should-Retry", strconv.FormatBool(retry))
	header.Set("Stripe-Should-Retry", strconv.FormatBool(retry))
}
