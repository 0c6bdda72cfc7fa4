package views

import (
	"net/url"
	"slices"
	"strings"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/words"
	"github.com/sluice-console/sluice/queue"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/store"
)

const decisionsPath = "/audit/decisions"

// DecisionsFilter is the decisions report's form, as typed: the queue's filter and its search.
type DecisionsFilter struct {
	Words string
	QueueFilter
}

func (f *DecisionsFilter) fields() filterBar {
	return slices.Concat(filterBar{{"q", "Words", &f.Words}}, f.QueueFilter.fields())
}

// ReadDecisionsFilter reads a filter from the query of an address.
func ReadDecisionsFilter(query url.Values) DecisionsFilter {
	var f DecisionsFilter
	f.fields().read(query)
	return f
}

// IsDecisionsField reports whether a problem's field is one of the filter's.
func IsDecisionsField(name string) bool { return new(DecisionsFilter).fields().label(name) != "" }

func (f DecisionsFilter) inputs() (inputs []input) {
	for _, field := range f.fields() {
		inputs = append(inputs, queueFilterInput(field))
	}
	return inputs
}

func (f DecisionsFilter) link(more ...string) string {
	return Link(decisionsPath, append(f.fields().pairs(), more...)...)
}

// Decisions is a page of the decisions report.
type Decisions struct {
	Filter DecisionsFilter
	Fault  *problem.Error // It is a mistake in the filter.
	Cursor string
	store.Page[queue.Decision]
}

func (d Decisions) pages() (first, next string) {
	return pick(d.Cursor == "", "", d.Filter.link()), pick(d.Next == "", "", d.Filter.link("cursor", d.Next))
}

func outcomeBadge(d queue.Decision) Badge { return ReviewBadge(review.Review{State: d.Outcome}) }

func ranBadge(d queue.Decision) Badge { return actionStateBadge(gate.State(d.Ran)) }

// decisionFacts is the small print under a decision's title.
func decisionFacts(d queue.Decision) string {
	asker := "asked by " + d.Agent
	if d.RequestedBy != "" {
		asker += " for " + d.RequestedBy
	}
	rules := ""
	if len(d.Rules) > 0 {
		rules = pick(len(d.Rules) == 1, "rule ", "rules ") + strings.Join(d.Rules, ", ")
	}
	return dotted(d.Action, asker, decidersWords(d.Team, d.EscalatedTo), rules, pick(d.Edited, "arguments edited", ""))
}

// votesShown leaves out the vote that an allowance cast in its giver's name, which the reason already tells of.
func votesShown(d queue.Decision) []review.Vote {
	if d.AllowanceID == "" || d.Outcome != review.Approved {
		return d.Votes
	}
	return nil
}

// spentMore reports whether the action cost more than its review put at risk.
func spentMore(d queue.Decision) bool {
	return d.Amount != nil && d.Spent != nil && *d.Spent > *d.Amount
}

// longestNoteShown keeps a row short. The review's page and the download have the whole note.
const longestNoteShown = 200

func shortNote(note string) string {
	return words.Clip(strings.Join(strings.Fields(note), " "), longestNoteShown)
}
