package gate

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// maxUnmatchedKeys is how many of the keys that name no action a preview shows.
const maxUnmatchedKeys = 10

// matcher builds the preview of a statement by matching its rows to actions.
type matcher struct {
	statement Statement
	reader    store.Reader
	project   string
	rules     policy.Gate
	now       time.Time

	preview Preview
	// listed holds what the statement says of each action that it names, by action ID.
	listed map[string]statementRow
	// unmatched holds the looseKey of each row that names no action.
	unmatched map[string]bool
}

func (m *matcher) match(rows []statementRow) error {
	var actions []Action
	for _, row := range rows {
		a, found, err := m.findAction(row.key)
		if err != nil {
			return err
		}
		if !found {
			m.addUnmatched(row.key)
			continue
		}
		if earlier, repeated := m.listed[a.ActionID]; repeated {
			m.listed[a.ActionID] = earlier.merge(row)
			continue
		}
		m.listed[a.ActionID] = row
		actions = append(actions, a)
	}
	if len(actions) == 0 {
		const format = "names no action of this project; its first key is %.80q, " +
			"and that column must hold the keys that agents gave the gate"
		return problem.Field("file", format, rows[0].key)
	}
	for _, a := range actions {
		m.propose(a, m.listed[a.ActionID])
	}
	if m.statement.CompleteUntil.IsZero() {
		return m.countUnlisted(actions)
	}
	return m.proposeUnlisted()
}

// findAction looks a key up as it is written, or else in the Unicode forms that an editor may have changed it from.
func (m *matcher) findAction(key string) (Action, bool, error) {
	for _, spelling := range slices.Compact([]string{key, norm.NFC.String(key), norm.NFKC.String(key)}) {
		a, found, err := findByIDOrKey(m.reader, m.project, spelling)
		if err != nil {
			return Action{}, false, err
		}
		if found {
			return a, true, nil
		}
	}
	return Action{}, false, nil
}

func (m *matcher) addUnmatched(key string) {
	m.preview.Unmatched++
	if key == "" {
		return
	}
	m.unmatched[looseKey(key)] = true
	if len(m.preview.UnmatchedKeys) < maxUnmatchedKeys {
		m.preview.UnmatchedKeys = append(m.preview.UnmatchedKeys, fmt.Sprintf("%.80s", key))
	}
}

var notAlphanumeric = regexp.MustCompile(`[^a-z0-9]+`)

// looseKey keeps the part of a key that survives any spreadsheet and encoding,
// so that a mangled row is not taken for a missing one.
func looseKey(key string) string {
	lower := strings.ToLower(norm.NFKC.String(key))
	return strings.TrimLeft(notAlphanumeric.ReplaceAllString(lower, ""), "0")
}

// countUnlisted counts the actions in doubt that the statement leaves out, at the vendors that it is about.
func (m *matcher) countUnlisted(listed []Action) error {
	vendor := m.statement.Vendor
	listedInDoubt := map[string]int{} // Its keys are the vendors that the statement is about.
	if vendor != "" {
		listedInDoubt[vendor] = 0
	}
	for _, a := range listed {
		if a.InDoubt() && (vendor == "" || a.Vendor == vendor) {
			listedInDoubt[a.Vendor]++
		}
	}
	totals, err := DoubtsByVendor(m.reader, m.project)
	if err != nil {
		return err
	}
	for _, total := range totals {
		if count, ok := listedInDoubt[total.Vendor]; ok {
			m.preview.Unlisted += max(0, total.Count-count)
		}
	}
	return nil
}

// proposeUnlisted proposes "not applied" for the vendor's actions in doubt that a complete statement leaves out.
func (m *matcher) proposeUnlisted() error {
	// Adding zero keeps the planner off the index of all the project's actions in doubt.
	const condition = "unsettled = 1 AND vendor = ? AND in_doubt + 0 = 1 ORDER BY seq LIMIT ?"
	inDoubt, err := selectActions(m.reader, m.project, condition, m.statement.Vendor, MaxStatementRows)
	if err != nil {
		return err
	}
	for _, a := range inDoubt {
		if _, listed := m.listed[a.ActionID]; listed {
			continue
		}
		var missing statementRow
		switch {
		case m.unmatched[looseKey(a.Key)]:
			missing.unclear = "a row's key differs from it only in case, accents, punctuation or leading zeros"
		case m.mayPostdateStatement(a):
			missing.unclear = "it is not listed, but may have been applied after the statement ends"
		}
		m.propose(a, missing)
	}
	return nil
}

// mayPostdateStatement reports whether the action could have been applied after the time up to which the statement
// is known to be complete.
func (m *matcher) mayPostdateStatement(a Action) bool {
	return a.SettlesAt(m.rules.SettleTime).After(m.statement.CompleteUntil)
}

// propose adds an action to the preview: as one to settle, as one to leave to a person, or as agreed.
func (m *matcher) propose(a Action, row statementRow) {
	settlement := Settlement{
		ActionID:  a.ActionID,
		AttemptID: a.Last().AttemptID,
		Applied:   row.applied,
		Cost:      row.cost,
		RemoteID:  row.remoteID,
	}
	proposal := Proposal{Settlement: settlement, Line: row.line, Key: a.Key, Held: a.Held()}
	leave := func(why string) {
		proposal.Remark = why
		m.preview.Leave = append(m.preview.Leave, proposal)
	}
	isNew, refusal := a.checkFinding(settlement.finding(""), FromStatement, m.rules, m.now)
	switch {
	case m.statement.Vendor != "" && a.Vendor != m.statement.Vendor:
		leave("it was not sent to " + m.statement.Vendor)
	case row.unclear != "":
		leave(row.unclear)
	case refusal != nil:
		leave(refusal.Error())
	case !isNew && a.InDoubt():
		leave("it succeeded once, and a second attempt is unknown")
	case !isNew:
		m.preview.Agreed++
	case !row.applied && row.line > 0 && len(a.Attempts) > 1 && m.mayPostdateStatement(a):
		leave("the failure may be that of an earlier attempt; say until when the statement is complete")
	case len(m.preview.Settle) == MaxSettlements:
		leave("one upload settles no more; upload the file again afterwards")
	default:
		proposal.Remark = settlementWarning(a, row)
		m.preview.Settle = append(m.preview.Settle, proposal)
	}
}

// settlementWarning is what an operator should know before a row settles an action. It is usually empty.
func settlementWarning(a Action, row statementRow) string {
	couldHappenTwice := !row.applied && a.Irreversibility == risk.Irreversible
	switch {
	case couldHappenTwice && row.line == 0:
		return "not in the statement; it is irreversible, and its agent may call again"
	case couldHappenTwice:
		return "it is irreversible, and its agent may call again"
	case row.line == 0:
		return "not in the statement"
	case !a.InDoubt():
		return "it was taken to have failed, so this raises an alert"
	case costOr(row.cost, 0) > a.Cost:
		return "more than was held, so this raises an alert"
	default:
		return ""
	}
}
