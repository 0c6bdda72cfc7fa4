package views

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/a-h/templ"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/internal/words"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/pressure"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

// The queue's tabs, as the address names them.
const (
	TabForYou  = "you"
	TabAll     = "all"
	TabMine    = "mine"
	TabDueSoon = "due"
	TabOldest  = "oldest"
	TabDecided = "decided"
)

// Place is a view of the queue. Links carry it, so that opening a review does not lose the list.
type Place struct {
	Team   string // a team's name, review.NoTeam or EveryTeam; empty for the person's own teams
	Tab    string // empty for the person's default
	Words  string
	Filter QueueFilter
	Cursor string
	// Incident is the ID of the incident that led here, and that settling an outcome leads back to.
	Incident string
}

// Link is path as seen from this place, with any more pairs of a name and a value.
func (p Place) Link(path string, more ...string) string {
	own := []string{"team", p.Team, "tab", p.Tab, "q", p.Words, "cursor", p.Cursor, "incident", p.Incident}
	return Link(path, slices.Concat(own, p.Filter.pairs(), more)...)
}

// Queue is the list, and the review beside it.
type Queue struct {
	Place    Place
	Tab      string // Place.Tab, or the default
	Counts   TabCounts
	Rows     store.Page[review.Row]
	Pressure []pressure.Status // of the teams that are shown
	Halts    []gate.Halt       // on the whole project
	Open     *Review
	Chosen   bool // the address names the open review, so a phone shows it instead of the list

	FilterFault *problem.Error // It is the mistake in Place.Filter, if there is one.

	Own     int  // how many of the first rows are from the person's own agents
	MoreOwn bool // their agents have more waiting
}

// TabCounts is the number on each tab that the rail does not already have.
type TabCounts struct {
	ForYou                    int
	OffersForYou              bool // the person can decide some kinds and not others
	Mine, DueSoon, OverTarget int
}

func (q Queue) tabs(all int) []tab {
	link := func(name, label, count string) tab {
		place := Place{Team: q.Place.Team, Tab: name, Words: q.Place.Words, Filter: q.Place.Filter.On(name)}
		return tab{label, place.Link("/"), count, q.Tab == name}
	}
	capped := func(n int) string {
		return pick(n >= review.CountCap, strconv.Itoa(review.CountCap-1)+"+", unlessZero(n))
	}
	list := []tab{
		link(TabForYou, "For you", unlessZero(q.Counts.ForYou)),
		link(TabAll, "All", unlessZero(all)),
		link(TabMine, "Mine", capped(q.Counts.Mine)),
		link(TabDueSoon, "Due soon", capped(q.Counts.DueSoon)),
		link(TabOldest, "Waiting longest", capped(q.Counts.OverTarget)),
		link(TabDecided, "Decided", ""),
	}
	return pick(q.Counts.OffersForYou, list, list[1:])
}

func (q Queue) orderNote() string {
	switch q.Tab {
	case TabMine:
		return "What you have claimed"
	case TabDueSoon:
		return "Soonest deadline first"
	case TabOldest:
		return "Longest wait first. The number counts those over the target"
	case TabDecided:
		return "Latest first"
	default:
		return "Hardest to undo first, then by deadline, work blocked and money at risk"
	}
}

func (q Queue) isOpen(row review.Row) bool {
	return q.Open != nil && row.StandsFor(q.Open.Review)
}

func (q Queue) pages() (first, next string) {
	start := q.Place
	start.Cursor = ""
	return pick(q.Place.Cursor == "", "", start.Link("/")),
		pick(q.Rows.Next == "", "", start.Link("/", "cursor", q.Rows.Next))
}

// BatchPath is the address of a category's grid, for the reviews that have no team.
func BatchPath(category string) string { return Link("/batch", "category", category) }

// foldWords gives a folded row's title, where it leads, and its button.
func foldWords(place Place, row review.Row) (title, path, button string) {
	if row.Kind == review.Outcome {
		title = fmt.Sprintf("%d unknown outcomes at %s", row.Folded, row.Vendor)
		return title, Link("/outcomes", "vendor", row.Vendor), "Settle them"
	}
	return fmt.Sprintf("%d %s reviews", row.Folded, row.Category), place.BatchLink(row.Review), "Compare as a batch"
}

// ReviewBadge is a pending review's irreversibility, or a closed one's state.
func ReviewBadge(r review.Review) Badge {
	if badge, applies := askingBadge(r); applies {
		return badge
	}
	switch r.State {
	case review.Pending:
		return Badge{words.Capitalized(r.Irreversibility), pick(r.Irreversibility == risk.Irreversible, Red, Neutral)}
	case review.Approved:
		return Badge{words.Capitalized(r.State), Green}
	case review.Expired, review.Stale:
		return Badge{words.Capitalized(r.State), Amber}
	default:
		return Badge{words.Capitalized(r.State), Neutral}
	}
}

// ReviewLine is CountedReviewLine with every vote counted.
//
// Deprecated: votes may differ, or no longer count. Use CountedReviewLine.
func ReviewLine(r review.Review, now time.Time) string { return reviewLine(r, len(r.Votes), now) }

// CountedReviewLine is the small print under a review's title in a list.
func CountedReviewLine(r review.Review, voters review.Voters, now time.Time) string {
	return reviewLine(r, voters.Leading(r), now)
}

func reviewLine(r review.Review, approvals int, now time.Time) string {
	switch {
	case r.State == review.Expired:
		return "nobody decided in time"
	case r.State == review.Cancelled || r.State == review.Stale:
		return Visible(cmp.Or(r.Reason, "no reason was given"))
	case r.UnderAllowance():
		return review.UnderAllowanceOf(r.Decision.By)
	case r.State != review.Pending && r.Decision.Automatic:
		return "automatically: " + Visible(r.Decision.Note)
	case r.State != review.Pending:
		return "by " + r.Decision.By
	}
	looking := r.ClaimedBy(now)
	keptOutOfBatches := r.Irreversibility == risk.Reversible && r.Kind == review.Approval && r.WhySingle() != ""
	return dotted(
		pick(r.Kind.FromAgent(), policy.NameOf(r.SubmittedBy), r.Kind.Label()),
		roundLabel(r),
		pick(len(r.OutsideScope) > 0, "outside its usual work", ""),
		pick(r.Quorum > 1, fmt.Sprintf("%d of %d approvals", approvals, r.Quorum), ""),
		pick(looking == "", "", looking+" is looking"),
		pick(keptOutOfBatches, "decided on its own", ""),
	)
}

func dueTone(frame Frame, r review.Review) Tone {
	switch left := r.Deadline.Sub(frame.Now); {
	case r.State != review.Pending || r.Deadline.IsZero():
		return Neutral
	case left <= 0:
		return Red
	default:
		return pick(left <= frame.Policy.Reviews.DueSoon.Std(), Amber, Neutral)
	}
}

const firstReview = `{"key": "hello", "title": "Send the welcome e-mail", ` +
	`"action": {"name": "email.send", "args": {"to": "team@example.org"}}}`

// showsFirstPlaces reports whether an irreversible review that arrives would be listed in this view.
func (q Queue) showsFirstPlaces() bool {
	showsOwnTeams := q.Place.Team == "" || q.Place.Team == EveryTeam
	return (q.Tab == TabAll || q.Tab == TabForYou) && showsOwnTeams && q.Place == q.Place.onTabs()
}

// foldAttributes marks a folded row, which is known by where it leads.
func foldAttributes(path string) templ.Attributes { return row("reviews", path) }
