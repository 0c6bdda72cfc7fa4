package gate

import (
	"strings"

	"github.com/sluice-console/sluice/internal/ids"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// Fingerprint is how a relayed call is recognized when it comes again. All but the run are digests.
type Fingerprint struct {
	// Work covers the token's name, and the action's name and arguments as the agent sent them.
	// It goes by the name so that a token which replaces another inherits its unknown outcomes.
	Work string `json:"work"`
	// Variant covers the vendor and Relay.Variant.
	Variant string `json:"variant"`
	RunID   string `json:"run_id,omitempty"`
	// Key covers the token's name, the vendor and the caller's idempotency key. It is empty if there is no key.
	Key string `json:"call_key,omitempty"`
}

func fingerprintOf(actor policy.Actor, call Relay, digest string) Fingerprint {
	vendor := call.Request.Vendor
	f := Fingerprint{Work: workOf(actor, digest), Variant: digestOfParts(vendor, call.Variant), RunID: call.Request.RunID}
	if call.IdempotencyKey != "" {
		f.Key = digestOfParts(actor.String(), vendor, call.IdempotencyKey)
	}
	return f
}

func workOf(actor policy.Actor, digest string) string { return digestOfParts(actor.String(), digest) }

func digestOfParts(parts ...string) string { return ids.Digest([]byte(strings.Join(parts, "\n"))) }

// CallHeld records that a review, its subject, is the gateway's for a call.
type CallHeld struct{ Fingerprint }

// SuccessesShown records the earlier calls that a review, its subject, puts before its reviewers.
type SuccessesShown struct {
	ActionIDs []string `json:"action_ids"`
}

// Relayed records that the gateway makes the attempt which has just been granted.
// A harmless call has no fingerprint, since it neither repeats nor blocks another.
type Relayed struct {
	Fingerprint
	// SentWork is Work for the arguments that are sent, if a person has changed them.
	SentWork string `json:"sent_work,omitempty"`
}

func (CallHeld) EventType() string       { return "review.relayed" }
func (SuccessesShown) EventType() string { return "review.successes_shown" }
func (Relayed) EventType() string        { return "action.relayed" }

func (CallHeld) Describe() string       { return "asked through the gateway" }
func (SuccessesShown) Describe() string { return "had the review show what has already succeeded" }
func (Relayed) Describe() string        { return "had the gateway make the call" }

func (Relayed) apply(a *Action, _ store.Event) { a.Relayed = true }

func registerRelays(schema *store.Schema) {
	schema.Tables("held_calls", "relayed_calls")
	store.Project(schema, applyCallHeld)
	store.Project(schema, applyRelayed)
	store.Declare[SuccessesShown](schema)
}

func applyCallHeld(w store.Writer, e store.Event, held CallHeld) error {
	const put = "INSERT INTO held_calls VALUES (?, ?, ?, ?, ?) " +
		"ON CONFLICT (project, work, variant, run_id) DO UPDATE SET review_id = excluded.review_id"
	return w.Exec(put, e.Stream, held.Work, held.Variant, held.RunID, e.Subject)
}

func applyRelayed(w store.Writer, e store.Event, r Relayed) error {
	if err := applyActionEvent(w, e, r); err != nil {
		return err
	}
	if r.Work == "" {
		return nil
	}
	const insert = "INSERT INTO relayed_calls VALUES (?, ?, ?, ?, ?, ?, ?)"
	if err := w.Exec(insert, e.Stream, r.Work, e.Seq, r.Variant, r.RunID, r.Key, e.Subject); err != nil {
		return err
	}
	if r.SentWork == "" {
		return nil
	}
	// An agent that asks for the changed arguments next repeats this call too.
	return w.Exec(insert, e.Stream, r.SentWork, e.Seq, r.Variant, r.RunID, "", e.Subject)
}

func heldReviewID(r store.Reader, project string, f Fingerprint) (string, error) {
	const query = "SELECT review_id FROM held_calls WHERE project = ? AND work = ? AND variant = ? AND run_id = ?"
	return store.Value[string](r, query, project, f.Work, f.Variant, f.RunID)
}

// successesShownBy lists the actions whose success a review shows.
func successesShownBy(r store.Reader, project, reviewID string) (actionIDs []string, err error) {
	const query = "SELECT data FROM events WHERE stream = ? AND subject = ? AND type = ?"
	shown, _, err := store.One(r, store.Record[SuccessesShown], query, project, reviewID, SuccessesShown{}.EventType())
	return shown.ActionIDs, err
}

// relayedCall is one attempt that the gateway has made.
type relayedCall struct {
	Fingerprint
	ActionID string
}

func lastRelayedWhere(r store.Reader, project, condition string, value string) (relayedCall, bool, error) {
	scan := func(row store.Row) (c relayedCall, err error) {
		err = row.Scan(&c.Work, &c.Variant, &c.RunID, &c.Key, &c.ActionID)
		return c, err
	}
	const from = "SELECT work, variant, run_id, call_key, action_id FROM relayed_calls WHERE project = ? AND "
	return store.One(r, scan, from+condition+" ORDER BY seq DESC LIMIT 1", project, value)
}

func latestRelayed(r store.Reader, project, work string) (relayedCall, bool, error) {
	return lastRelayedWhere(r, project, "work = ?", work)
}

func relayedByKey(r store.Reader, project, key string) (relayedCall, bool, error) {
	return lastRelayedWhere(r, project, "call_key <> '' AND call_key = ?", key)
}

const selectRelayedActions = "SELECT a.record FROM relayed_calls c " +
	"JOIN actions a ON a.project = c.project AND a.id = c.action_id WHERE "

const lastFew = " ORDER BY c.seq DESC LIMIT 10"

// latestSuccesses lists the last few of the same calls that succeeded, in any run, latest first. A few are enough to
// find one that was not heard, since a person has approved each success after it.
func latestSuccesses(r store.Reader, project, work string) ([]Action, error) {
	const query = selectRelayedActions + "c.project = ? AND c.work = ? AND a.state || '' = 'succeeded'" + lastFew
	return store.All(r, store.Record[Action], query, project, work)
}

// latestSuccessesInRun lists the last few of the same calls that succeeded in the same run. Where either call names no
// run, the run does not matter, so that leaving it out frees a call from nothing.
// The very last would not do, since a reviewer may have changed that one into another call.
func latestSuccessesInRun(r store.Reader, project string, f Fingerprint) (latest []Action, err error) {
	runs := []string{f.RunID}
	if f.RunID != "" {
		runs = append(runs, "")
	}
	for _, run := range runs {
		var where store.Where
		where.And("c.project = ? AND c.work = ? AND a.state || '' = 'succeeded'", project, f.Work)
		where.If(f.RunID != "", "c.run_id = ?", run)
		query := selectRelayedActions + where.SQL() + lastFew
		found, err := store.All(r, store.Record[Action], query, where.Args()...)
		if err != nil {
			return nil, err
		}
		latest = append(latest, found...)
	}
	return latest, nil
}
