package review

import (
	"cmp"
	"strings"
	"time"

	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// KindName says what sort of question a review is.
type KindName string

// The kinds. Other slices supply all but the first and the last.
const (
	Approval KindName = "approval"
	Budget   KindName = "budget"
	Outcome  KindName = "outcome"
	Plan     KindName = "plan"
	Report   KindName = "report"
	Question KindName = "question"
)

// kindTable is the one list of kinds. The API's enum, the policy's routes, the command line's help and the manual
// cannot read it, so the tests in each review_kinds_test.go compare theirs with it.
var kindTable = []kindRow{
	{name: Approval, headline: "Approval needed"},
	{name: Budget, label: "Budget", headline: "Budget decision needed"},
	{name: Outcome, label: "Unknown outcome", headline: "Unknown outcome"},
	{name: Plan, label: "Experiment plan", headline: "Experiment plan to approve"},
	{name: Report, label: "Experiment report", headline: "Experiment report to sign off"},
	{name: Question, label: "Question", headline: "Question to answer"},
}

type kindRow struct {
	name            KindName
	label, headline string
}

// KindNames lists every kind.
var KindNames = namesOf(kindTable)

func namesOf(rows []kindRow) []KindName {
	names := make([]KindName, len(rows))
	for i, row := range rows {
		names[i] = row.name
	}
	return names
}

func (k KindName) row() kindRow {
	for _, row := range kindTable {
		if row.name == k {
			return row
		}
	}
	return kindRow{}
}

// FromAgent reports whether reviews of the kind come through Submit. The rules shape them, they count as load, and
// whoever asked may cancel them. Sluice asks the other kinds itself.
func (k KindName) FromAgent() bool { return k == Approval || k == Question }

// Label names the kind in a list of reviews. It is empty for an approval, where a list shows who asked instead.
func (k KindName) Label() string { return k.row().label }

// Headline announces a new review of the kind in a notification.
func (k KindName) Headline() string { return k.row().headline }

// WithdrawalKey starts the key of a review of kind Report that asks to withdraw the report, and not to sign it off.
const WithdrawalKey = "withdraw/"

// DecidesWithdrawal tells the two questions of the kind Report apart.
func (r Review) DecidesWithdrawal() bool {
	return r.Kind == Report && strings.HasPrefix(r.Key, WithdrawalKey)
}

// These two choices leave a review Approved or Rejected. Any other leaves it Answered.
const (
	Approve = "approve"
	Reject  = "reject"
)

// A question offers Answer, and a revisable review offers RequestChanges.
const (
	Answer         = "answer"
	RequestChanges = "request_changes"
)

// Kind is what a slice must say to put its questions in the queue.
type Kind interface {
	// Permission is what a person needs to decide one.
	Permission() policy.Permission
	// Options lists the choices that are open now.
	Options(r store.Reader, review Review, now time.Time) ([]Option, error)
	// Quorum says how many people must agree with vote for it to decide the review, or refuses the vote.
	Quorum(tx *store.Tx, review Review, vote Vote) (int, error)
	// Close does what people have decided, in the decision's own transaction.
	Close(tx *store.Tx, decided Review) error
}

// Withholder is a Kind with choices that open only later. Without it, a person who made such a choice too early
// would be told that there is no such choice.
type Withholder interface {
	// Withheld says why the choice is not open yet, or returns nil.
	Withheld(tx *store.Tx, review Review, choice string) error
}

// Withdrawer is a Kind whose questions may be withdrawn by a sweep, some time after they have stopped mattering.
type Withdrawer interface {
	// WithdrawIfOutdated is called before each vote, and does what the sweep would do to this review.
	WithdrawIfOutdated(tx *store.Tx, review Review) error
}

// Choice is an answer that an agent offers.
type Choice struct {
	ID    string `json:"id"`
	Label string `json:"label,omitempty"`
}

// Option is a choice, with what it takes to make it.
type Option struct {
	Choice
	Hint        string // The form shows this, to say what will follow.
	Grants      bool   // The choice lets something go ahead, so whoever asked cannot make it.
	OpenToAsker bool   // Whoever asked may make it all the same, and the kind's Quorum must check their vote.
	NeedsNote   bool
	NeedsAmount bool
	TakesAmount bool         // An amount is optional.
	NeedsCheck  bool         // The console shows a check page first.
	Suggested   money.Amount // If it is above zero, the form starts with this amount.
}

// approvalKind is the Kind of the reviews that agents submit.
type approvalKind struct{}

func (approvalKind) Permission() policy.Permission { return policy.Approve }

func (approvalKind) Options(_ store.Reader, review Review, _ time.Time) ([]Option, error) {
	irreversible := review.Irreversibility == risk.Irreversible
	options := []Option{
		{Choice: Choice{Approve, "Approve"}, Grants: true, NeedsCheck: irreversible},
		{Choice: Choice{Reject, "Reject"}, NeedsNote: true},
	}
	options = append(options, review.sendBackOptions()...)
	for _, choice := range review.Choices {
		choice.Label = cmp.Or(choice.Label, choice.ID)
		// Only the agent knows what its own choices lead to, so they are guarded like an approval.
		options = append(options, Option{Choice: choice, Grants: true, NeedsCheck: irreversible})
	}
	return options, nil
}

func (approvalKind) Quorum(_ *store.Tx, review Review, vote Vote) (int, error) {
	if review.declines(vote.Choice) {
		return 1, nil
	}
	return review.Quorum, nil
}

func (approvalKind) Close(*store.Tx, Review) error { return nil }
