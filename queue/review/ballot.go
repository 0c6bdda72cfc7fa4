package review

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/exactjson"
	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/problem"
)

// Ballot is a person's answer to the revision that they read.
type Ballot struct {
	Choice   string          `json:"choice" doc:"approve, reject, or another of the review's choices."`
	Revision int             `json:"revision" required:"false" doc:"The revision that you read. Required, except on a question."`
	Note     string          `json:"note,omitempty" doc:"Required to reject an approval, and to request changes."`
	Args     json.RawMessage `json:"args,omitempty" doc:"Changed arguments, to approve an editable review with."`
	Amount   *money.Amount   `json:"amount,omitempty" doc:"For a choice that takes one, such as add_budget."`
	Answer   Values          `json:"answer,omitzero" doc:"With the choice answer: a question's values, by field name."`
	Allow    *Allow          `json:"allow,omitempty" doc:"With approve: also allow more of the same in this run."`
}

func (b Ballot) validate() error {
	if b.Revision < 1 {
		return problem.Field("revision", "is required: send the revision of the review that you read")
	}
	if b.Amount != nil && *b.Amount < 0 {
		return problem.Field("amount", "cannot be negative")
	}
	return cmp.Or(check.Key("choice", b.Choice), check.Text("note", b.Note, check.MaxNote), b.Allow.validate(b.Choice))
}

// Option finds the ballot's choice among the open options, and checks that the ballot has the note or the amount
// that this option needs.
func (b Ballot) Option(options []Option) (Option, error) {
	i := slices.IndexFunc(options, func(o Option) bool { return o.ID == b.Choice })
	if i < 0 {
		var choices []string
		for _, option := range options {
			choices = append(choices, option.ID)
		}
		return Option{}, check.OneOf("choice", b.Choice, choices...)
	}
	option := options[i]
	switch {
	case option.NeedsNote && strings.TrimSpace(b.Note) == "":
		return option, problem.Field("note", "is required for “%s”: say why", option.Label)
	case option.NeedsAmount && (b.Amount == nil || *b.Amount == 0):
		return option, problem.Field("amount", "above zero is required for “%s”", option.Label)
	case b.Amount != nil && !option.NeedsAmount && !option.TakesAmount:
		return option, problem.Field("amount", "does not apply to “%s”", option.Label)
	default:
		return option, nil
	}
}

func (b Ballot) hasArgs() bool { return !exactjson.IsAbsent(b.Args) }

// digest is the digest that the review's action would have with the ballot's arguments.
func (b Ballot) digest(review Review) (string, error) {
	if !b.hasArgs() {
		return review.Digest, nil
	}
	return Action{Name: review.Action, Args: b.Args}.Digest()
}

// repeats reports whether the person has already cast this same ballot and it still counts, as when they send it
// again after a lost reply. digest is the ballot's own.
func (b Ballot) repeats(review Review, person, digest string) bool {
	if digest != review.Digest {
		return false
	}
	decidedThisWay := review.Decision != nil && review.Decision.Choice == b.Choice &&
		(review.State == stateAfter(b.Choice) || review.SentBack())
	if review.State != Pending && !decidedThisWay {
		return false
	}
	return slices.ContainsFunc(review.Votes, func(earlier Vote) bool {
		// A ballot that edits the arguments makes a new revision itself, so its repeat names the one before.
		sameRevision := b.Revision == review.Revision || (b.hasArgs() && b.Revision == earlier.Revision)
		return earlier.By == person && sameRevision && earlier.agrees(Vote{Choice: b.Choice, Amount: b.Amount})
	})
}

// agrees reports whether two votes make the same choice with the same amount.
func (v Vote) agrees(other Vote) bool {
	if v.Choice != other.Choice {
		return false
	}
	if v.Amount == nil || other.Amount == nil {
		return v.Amount == other.Amount
	}
	return *v.Amount == *other.Amount
}

// countAgreeing counts the people who agree with vote, its own author included.
func countAgreeing(votes []Vote, vote Vote) int {
	count := 0
	for _, other := range withVote(votes, vote) {
		if other.agrees(vote) {
			count++
		}
	}
	return count
}

// tooLate is the refusal of a command that needed the review to be pending. It says how the review ended.
func (r Review) tooLate() error {
	refusal := problem.New(problem.Conflict, "already_decided", "this review is already %s", r.Ending())
	if r.State == Expired {
		refusal = problem.New(problem.Conflict, "expired",
			"this review expired on %s, before it was decided", r.Deadline.UTC().Format("2 Jan 2006 at 15:04 UTC"))
	}
	if r.Decision != nil {
		refusal = refusal.With("decision", r.Decision)
	}
	return refusal.With("state", r.State)
}

func (r Review) revisionChanged() error {
	const format = "the review has changed since you read it; read revision %d, then decide again"
	return problem.New(problem.Conflict, "revision_changed", format, r.Revision).With("revision", r.Revision)
}
