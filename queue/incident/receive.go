package incident

import (
	"cmp"
	"context"
	"time"

	"github.com/sluice-console/sluice/internal/exactjson"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
)

const (
	// MaxBatch is the most alerts, or spans, in one request.
	MaxBatch = 50_000

	batchSubject = "alerts"
)

// Offer is an alert from a request, or the reason that it could not be read.
type Offer struct {
	Notice
	Fault error
}

// Receipt says what became of a batch.
type Receipt struct {
	Accepted int         `json:"accepted"`
	Rejected []Rejection `json:"rejected"`
}

// Rejection names an item of a batch that was left out, and why.
type Rejection struct {
	Index  int    `json:"index"`
	Detail string `json:"detail"`
}

// CheckBatch refuses a request that holds too many items.
func CheckBatch(what string, count int) error {
	if count > MaxBatch {
		return problem.New(problem.TooLarge, "too_large",
			"the request has more than %d %s; send them in smaller batches", MaxBatch, what)
	}
	return nil
}

// arrival is a notice on its way to an incident.
type arrival struct {
	Heard
	scope Scope
	// about is the notice's About as an alert's row would hold it. Without it the notice is never taken for a repeat.
	about string
	// traceInherited means that the notice named no trace, and took that of its request.
	traceInherited bool
}

func (a arrival) size() int     { return len(a.about) }
func (a arrival) links() []Link { return linkOf(a.Origin) }

func newArrival(n Notice, own bool) arrival {
	if n.Status == Ended && n.Severity == "" {
		n.Severity = Info // An alert keeps its worst severity, so the mildest changes nothing.
	}
	n.Status = cmp.Or(n.Status, Firing)
	n.Severity = cmp.Or(n.Severity, Warning)
	n.Origin = n.WithoutPlaceholders().Normalized("")
	n.StartsAt = n.StartsAt.UTC().Truncate(time.Microsecond)
	return arrival{Heard: Heard{Notice: n, ID: n.id(own), Own: own}, scope: n.scope()}
}

// newSentArrival is newArrival for a sender's alert, which may be a repeat.
func newSentArrival(n Notice) (arrival, error) {
	a := newArrival(n, false)
	about, err := exactjson.Marshal(a.About)
	a.about = string(about)
	return a, err
}

// Receive records the valid alerts of a batch, and lists the others. A large batch takes several commits.
// It is safe to send it again after an error, though occurrences may then be counted twice.
func (s *Service) Receive(ctx context.Context, actor policy.Actor, offers []Offer) (Receipt, error) {
	if err := CheckBatch("alerts", len(offers)); err != nil {
		return Receipt{}, err
	}
	receipt := Receipt{Rejected: []Rejection{}}
	arrivals := make([]arrival, 0, len(offers))
	inherited := inheritedTrace(actor.Trace, offers)
	for index, offer := range offers {
		if err := cmp.Or(offer.Fault, offer.Validate()); err != nil {
			receipt.Rejected = append(receipt.Rejected, Rejection{Index: index, Detail: err.Error()})
			continue
		}
		stated := offer.WithoutPlaceholders()
		offer.Origin = stated.Normalized(inherited)
		a, err := newSentArrival(offer.Notice)
		if err != nil {
			return Receipt{}, err
		}
		a.traceInherited = stated.TraceID == "" && inherited != ""
		arrivals = append(arrivals, a)
	}
	receipt.Accepted = len(arrivals)
	return receipt, takeIn(ctx, s, actor, arrivals, s.recordPiece)
}

// inheritedTrace is the request's own trace, unless its alerts name several roots. Then it
// belongs to a forwarder, and linking it to each of them would make unrelated work one incident.
func inheritedTrace(requestTrace string, offers []Offer) string {
	if requestTrace == "" {
		return ""
	}
	var roots []string
	for _, offer := range offers {
		if root := offer.WithoutPlaceholders().Normalized("").RootTraceID; root != "" {
			roots = append(roots, root)
		}
	}
	if len(distinct(roots)) > 1 {
		return ""
	}
	return requestTrace
}
