package gate

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/risk"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/budget"
	"github.com/sluice-console/sluice/store"
)

// maxUnmatchedKeys is how many of the keys that name no action a preview shows.
const maxUnmatchedKeys = 10

// matcher builds the preview of a statement by matching its rows to actions.
type matcher struct {
	statement Statement
	reader    store.Reader
	actor     policy.Actor
	project   string
	budgets   *budget.Service
	rules     policy.InForce
	now       time.Time

	preview Preview
	// listed holds the rows about each action that the statement names, by action ID.
	listed map[string][]statementRow
	// unmatched holds the looseKey of each row that names no action.
	unmatched map[string]bool
	// mostAlone holds the largest refund that the actor can record alone, by budget.
	mostAlone map[string]money.Amount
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
		if len(m.listed[a.ActionID]) == 0 {
			actions = append(actions, a)
		}
		m.listed[a.ActionID] = append(m.listed[a.ActionID], row)
	}
	if len(actions) == 0 {
		const format = "names no action of this project. Its first key is %.80q. " +
			"Choose the column with the keys that agents gave the gate"
		return problem.Field("file", format, rows[0].key)
	}
	for _, a := range actions {
		if err := m.proposeListed(a, m.listed[a.ActionID]); err != nil {
			return err
		}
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
		case a.Relayed && a.Recovery != Idempotent:
			missing.unclear = "the vendor never got this call's key, so its statement cannot list it"
		case m.unmatched[looseKey(a.Key)]:
			missing.unclear = "a row's key differs from it only in case, accents, punctuation or leading zeros"
		case m.mayPostdateStatement(a):
			missing.unclear = "it is not listed, but may have been applied after the statement ends"
		}
		if _, err := m.propose(a, missing, ""); err != nil {
			return err
		}
	}
	return nil
}

// mayPostdateStatement reports whether the action could have been applied after the time up to which the statement
// is known to be complete.
func (m *matcher) mayPostdateStatement(a Action) bool {
	return a.SettlesAt(m.rules.Gate.SettleTime).After(m.statement.CompleteUntil)
}

// proposeListed adds to the preview what the statement's rows say of an action.
func (m *matcher) proposeListed(a Action, rows []statementRow) error {
	merged := statementRow{line: rows[0].line, unclear: "every row about it has a status that is skipped"}
	rows = slices.DeleteFunc(slices.Clone(rows), func(row statementRow) bool { return row.skipped })
	if len(rows) == 0 && !a.InDoubt() {
		return nil
	}
	if len(rows) > 0 {
		merged = mergeRows(rows)
	}
	if charges := separateCharges(rows); len(charges) > 1 {
		return m.proposeCharges(a, charges)
	}
	agreed, err := m.propose(a, merged, "")
	if agreed {
		m.preview.Agreed++
	}
	return err
}

// proposeCharges is for an action that the statement charges more than once. Such rows never settle it: a person does.
func (m *matcher) proposeCharges(a Action, charges []statementRow) error {
	// The action's own payment is the one that it knows, or else the first that is not known to be another.
	own := slices.IndexFunc(charges, func(row statementRow) bool { return containsRemoteID(a.paymentIDs(), row.remoteID) })
	if own < 0 {
		isOwn := func(row statementRow) bool { return !containsRemoteID(a.SecondPayments, row.remoteID) }
		own = max(0, slices.IndexFunc(charges, isOwn))
	}
	left := len(m.preview.Leave)
	for i, row := range charges {
		first := charges[own].remoteID
		if i == own {
			first = ""
		}
		if a.State() != Succeeded && (i == own || containsRemoteID(a.paymentIDs(), row.remoteID)) {
			continue
		}
		if _, err := m.propose(a, row, first); err != nil {
			return err
		}
	}
	switch {
	case len(m.preview.Leave) > left:
	case a.State() == Succeeded:
		m.preview.Agreed++
	default:
		_, err := m.propose(a, mergeRows(charges), "")
		return err
	}
	return nil
}

// propose adds a row to the preview, as one to settle or one to leave to a person, unless it agrees with the action.
// If the row is not the statement's first payment under its key, firstRemoteID is the ID of the one that is.
func (m *matcher) propose(a Action, row statementRow, firstRemoteID string) (agreed bool, err error) {
	settlement := Settlement{
		ActionID:      a.ActionID,
		AttemptID:     a.Last().AttemptID,
		Applied:       row.applied,
		Cost:          row.cost,
		RemoteID:      row.remoteID,
		Revision:      a.Revision(),
		FirstRemoteID: firstRemoteID,
	}
	judged, err := a.judge(m.reader, settlement, m.rules, m.now)
	if err != nil {
		return false, err
	}
	proposal := Proposal{Settlement: settlement, Line: row.line, Key: a.Key, Label: a.Label(), Held: a.Held()}
	leave := func(why string) {
		proposal.Remark = why
		m.preview.Leave = append(m.preview.Leave, proposal)
	}
	switch {
	case m.statement.Vendor != "" && a.Vendor != m.statement.Vendor:
		leave("it was not sent to " + m.statement.Vendor)
	case row.unclear != "":
		leave(row.unclear)
	case judged.discrepancy != nil:
		proposal.Discrepancy = judged.discrepancy
		proposal.Discrepancy.NeedsOwner, err = m.refundWaits(a, *judged.discrepancy)
		if err != nil {
			return false, err
		}
		why := joinRemarks(judged.refusal.Error(), row.remark)
		if firstRemoteID != "" {
			why = joinRemarks(row.chargesAgain(), why)
		}
		leave(why)
	case judged.refusal != nil:
		leave(judged.refusal.Error())
	case !judged.isNew && row.suspect:
		leave("it is settled already, but " + row.remark)
	case !judged.isNew:
		return true, nil
	case !row.applied && row.line > 0 && len(a.Attempts) > 1 && m.mayPostdateStatement(a):
		leave("the failure may be from an earlier attempt. Upload the file again, and say up to when it is complete")
	case len(m.preview.Settle) == MaxSettlements:
		leave("one upload settles no more. Confirm, then upload the file again")
	default:
		proposal.Remark = joinRemarks(row.remark, settlementWarning(a, row))
		m.preview.Settle = append(m.preview.Settle, proposal)
	}
	return false, nil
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
	case row.applied && a.isSecondPayment(Settlement{RemoteID: row.remoteID}):
		if a.IsPrivate() {
			return "its worker reported another ID"
		}
		return "its worker reported another ID, " + a.RemoteID()
	default:
		return ""
	}
}
