package gate

import (
	"context"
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
	"github.com/sluice-console/sluice/store"
)

// MaxSettlements bounds what one statement settles. The same file again settles the rest.
const MaxSettlements = 2000

const straysNamed = 10

// Statement is a vendor's own list of what it did, as CSV.
type Statement struct {
	File   []byte
	Vendor string // if set, no other vendor's actions are touched
	// CompleteUntil vouches that the file lists everything that Vendor applied up to then,
	// so that an unknown outcome which it leaves out was not applied.
	CompleteUntil time.Time
}

// Settlement is one finding that a statement gives.
type Settlement struct {
	ActionID  string        `json:"action_id"`
	AttemptID string        `json:"attempt_id" doc:"The action's latest attempt at the time of the preview."`
	Applied   bool          `json:"applied"`
	Cost      *money.Amount `json:"cost,omitempty"`
	RemoteID  string        `json:"remote_id,omitempty"`
}

// Proposal is what a statement would do to one action, or why it would do nothing.
type Proposal struct {
	Settlement
	Line   int          `json:"line,omitempty" doc:"Absent for an action that the statement leaves out."`
	Key    string       `json:"key,omitempty"`
	Held   money.Amount `json:"held,omitempty"`
	Remark string       `json:"remark,omitempty"`
}

// Preview is a statement set against the actions. Making one changes nothing.
type Preview struct {
	Settle    []Proposal `json:"findings"`
	Leave     []Proposal `json:"left" doc:"These need a person's eye. Each remark says why."`
	Agreed    int        `json:"agreed" doc:"Actions of which it says what Sluice already knows."`
	Unmatched int        `json:"unmatched" doc:"Rows that name no action."`
	Unlisted  int        `json:"unlisted" doc:"Actions in doubt, at its vendors, that it does not mention and that so stay unknown."`

	UnmatchedKeys []string `json:"unmatched_keys,omitempty" doc:"The keys of the first few of those."`
}

// PreviewStatement says what a statement would settle.
func (s *Service) PreviewStatement(ctx context.Context, actor policy.Actor, statement Statement) (preview Preview, err error) {
	now := s.guard.Store().Now()
	err = s.guard.Read(ctx, actor, policy.Operate, func(r store.Reader) error {
		if err := statement.validate(now); err != nil {
			return err
		}
		rules, err := s.policies.Current(r, actor.Project)
		if err != nil {
			return err
		}
		entries, err := readStatement(statement.File, rules.Currency)
		if err != nil {
			return err
		}
		m := matcher{Statement: statement, reader: r, project: actor.Project, rules: rules.Gate, now: now, listed: map[string]entry{}, strays: map[string]bool{}}
		m.Settle, m.Leave = []Proposal{}, []Proposal{}
		err = m.match(entries)
		preview = m.Preview
		return err
	})
	return preview, err
}

func (s Statement) validate(now time.Time) error {
	switch {
	case !s.CompleteUntil.IsZero() && s.Vendor == "":
		return problem.Field("vendor", "is required to settle what the statement leaves out")
	case s.CompleteUntil.After(now):
		return problem.Field("complete_until", "is in the future: it is now %s", now.Format(time.RFC3339))
	default:
		return nil
	}
}

type matcher struct {
	Statement
	Preview
	reader  store.Reader
	project string
	rules   policy.Gate
	now     time.Time
	listed  map[string]entry // by action ID
	strays  map[string]bool  // the keys that name no action, as looseKey has them
}

func (m *matcher) match(entries []entry) error {
	var actions []Action
	for _, e := range entries {
		a, found, err := m.find(e.key)
		switch earlier, again := m.listed[a.ActionID]; {
		case err != nil:
			return err
		case !found:
			m.stray(e.key)
		case again:
			m.listed[a.ActionID] = earlier.merge(e)
		default:
			m.listed[a.ActionID], actions = e, append(actions, a)
		}
	}
	if len(actions) == 0 {
		return problem.Field("file", "names no action of this project; its first key is %.80q, and that column must hold the keys that agents gave the gate", entries[0].key)
	}
	for _, a := range actions {
		m.propose(a, m.listed[a.ActionID])
	}
	if m.CompleteUntil.IsZero() {
		return m.countUnlisted(actions)
	}
	return m.proposeAbsent()
}

func (m *matcher) countUnlisted(listed []Action) error {
	mentioned := map[string]int{} // of each vendor's actions in doubt
	if m.Vendor != "" {
		mentioned[m.Vendor] = 0
	}
	for _, a := range listed {
		if a.InDoubt() && (m.Vendor == "" || a.Vendor == m.Vendor) {
			mentioned[a.Vendor]++
		}
	}
	doubts, err := DoubtsByVendor(m.reader, m.project)
	for _, d := range doubts {
		if count, its := mentioned[d.Vendor]; its {
			m.Unlisted += max(0, d.Count-count)
		}
	}
	return err
}

// find takes a key as it is written, or else in the Unicode form that an editor may have changed it from.
func (m *matcher) find(key string) (a Action, found bool, err error) {
	for _, spelling := range slices.Compact([]string{key, norm.NFC.String(key), norm.NFKC.String(key)}) {
		if a, found, err = findNamed(m.reader, m.project, spelling); found || err != nil {
			break
		}
	}
	return a, found, err
}

func (m *matcher) stray(key string) {
	if m.Unmatched++; key == "" {
		return
	}
	if m.strays[looseKey(key)] = true; len(m.UnmatchedKeys) < straysNamed {
		m.UnmatchedKeys = append(m.UnmatchedKeys, fmt.Sprintf("%.80s", key))
	}
}

var unreliable = regexp.MustCompile(`[^a-z0-9]+`)

// looseKey keeps what survives any spreadsheet and encoding, so that a mangled row is not taken for a missing one.
func looseKey(key string) string {
	return strings.TrimLeft(unreliable.ReplaceAllString(strings.ToLower(norm.NFKC.String(key)), ""), "0")
}

func (m *matcher) proposeAbsent() error {
	open, err := selectActions(m.reader, m.project, "unsettled = 1 AND vendor = ? AND in_doubt + 0 = 1 ORDER BY seq LIMIT ?", m.Vendor, MaxStatementRows)
	for _, a := range slices.DeleteFunc(open, func(a Action) bool { return m.listed[a.ActionID].line > 0 }) {
		var e entry
		if m.strays[looseKey(a.Key)] {
			e.unclear = "a row's key differs from it only in case, accents, punctuation or leading zeros"
		} else if a.SettlesAt(m.rules.SettleTime).After(m.CompleteUntil) {
			e.unclear = "it is not listed, but may have been applied after the statement ends"
		}
		m.propose(a, e)
	}
	return err
}

func (m *matcher) propose(a Action, e entry) {
	p := Proposal{Line: e.line, Key: a.Key, Held: a.Held()}
	p.Settlement = Settlement{ActionID: a.ActionID, AttemptID: a.Last().AttemptID, Applied: e.applied, Cost: e.cost, RemoteID: e.remoteID}
	news, refusal := a.admitFinding(p.discovery(""), FromStatement, m.rules, m.now)
	switch {
	case m.Vendor != "" && a.Vendor != m.Vendor:
		p.Remark = "it was not sent to " + m.Vendor
	case e.unclear != "":
		p.Remark = e.unclear
	case refusal != nil:
		p.Remark = refusal.Error()
	case !news && a.InDoubt():
		p.Remark = "it succeeded once, and a second attempt is unknown"
	case !news:
		m.Agreed++
		return
	case !e.applied && e.line > 0 && len(a.Attempts) > 1 && a.SettlesAt(m.rules.SettleTime).After(m.CompleteUntil):
		p.Remark = "the failure may be that of an earlier attempt; say until when the statement is complete"
	case len(m.Settle) == MaxSettlements:
		p.Remark = "one upload settles no more; upload the file again afterwards"
	default:
		p.Remark = remark(a, e)
		m.Settle = append(m.Settle, p)
		return
	}
	m.Leave = append(m.Leave, p)
}

func remark(a Action, e entry) string {
	grave := !e.applied && a.Irreversibility == risk.Irreversible
	switch {
	case grave && e.line == 0:
		return "not in the statement; it is irreversible, and its agent may call again"
	case grave:
		return "it is irreversible, and its agent may call again"
	case e.line == 0:
		return "not in the statement"
	case !a.InDoubt():
		return "it was taken to have failed, so this raises an alert"
	case costOr(e.cost, 0) > a.Cost:
		return "more than was held, so this raises an alert"
	default:
		return ""
	}
}

func (s Settlement) discovery(note string) Discovery {
	return Discovery{Applied: s.Applied, AttemptID: s.AttemptID, Cost: s.Cost, RemoteID: s.RemoteID, Note: note}
}
