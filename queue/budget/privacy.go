package budget

import (
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

// A budget and its figures are open to all. But the reason of a request is the evidence of its review, and the reason
// in the ledger may be a voter's note. Where that review is private, so are those words.

const hiddenReason = "The reason is private."

func registerPrivacy(schema *store.Schema) {
	followReview(schema, func(e Requested) string { return e.ReviewID })
	followReview(schema, func(e Proposed) string { return e.ReviewID })
	followReview(schema, func(e ToppedUp) string { return e.ReviewID })
	followReview(schema, func(e Adjusted) string { return e.ReviewID })
	followReview(schema, func(e CeilingsChanged) string { return e.ReviewID })
	followReview(schema, func(e Closed) string { return e.ReviewID })
	store.Project(schema, hideRequest)
}

// hideRequest is for a question that turns private after its request was recorded, as each does when it first reaches
// its budget's team. That request is the event after the one that opened the review: see askWithReason.
func hideRequest(w store.Writer, e store.Event, routed review.Routed) error {
	if !routed.Private {
		return nil
	}
	asked, err := review.Find(w, e.Stream, e.Subject)
	if err != nil || asked.Kind != review.Budget {
		return err
	}
	q, err := FindQuestion(w, e.Stream, asked.ID)
	if err != nil || q.IsEscalation() {
		return err
	}
	return store.FollowIfRestricted(w, e.Stream, asked.MovedSeq+1, asked.ID)
}

// followReview makes the events of one type as private as the review that each quotes.
func followReview[T store.Payload](schema *store.Schema, reviewOf func(T) string) {
	store.Project(schema, func(w store.Writer, e store.Event, payload T) error {
		if reviewOf(payload) == "" {
			return nil
		}
		return store.FollowIfRestricted(w, e.Stream, e.Seq, reviewOf(payload))
	})
}

// readEntries reads entries of the ledger, without the reasons that the reader may not see.
func readEntries(r store.Reader, project, query string, args ...any) ([]Entry, error) {
	entries, err := store.All(r, store.Record[Entry], query, args...)
	if err != nil {
		return nil, err
	}
	return entries, hideReasons(r, project, entries)
}

func hideReasons(r store.Reader, project string, entries []Entry) error {
	var reviews []string
	for _, entry := range entries {
		if entry.ReviewID != "" {
			reviews = append(reviews, entry.ReviewID)
		}
	}
	hidden, err := store.HiddenAmong(r, project, reviews...)
	if err != nil {
		return err
	}
	for i := range entries {
		if hidden[entries[i].ReviewID] {
			entries[i].Reason = hiddenReason
		}
	}
	return nil
}

// withoutHiddenReason is for the receipt of a repeated key, which anybody may send.
func (r Receipt) withoutHiddenReason(reader store.Reader, project string) (Receipt, error) {
	if r.Entry == nil {
		return r, nil
	}
	entries := []Entry{*r.Entry}
	r.Entry = &entries[0]
	return r, hideReasons(reader, project, entries)
}
