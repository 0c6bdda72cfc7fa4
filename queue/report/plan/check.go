package plan

import (
	"math/big"
	"regexp"
	"strings"
)

// Check is a statement about the system. As a sentence alone it is left to people or another
// tool to measure; with a probe and a condition, the lab measures it.
type Check struct {
	ID          string   `json:"id,omitzero"`          // Names the check in reports; made from the description if left out.
	Description string   `json:"description,omitzero"` // The statement, for people.
	Answers     Question `json:"answers,omitzero"`     // The review question that this check is evidence for.
	Source
	Condition
}

// Source says where a value is read.
type Source struct {
	Probe string `json:"probe,omitzero"` // One of lab.probes.
	Field string `json:"field,omitzero"` // A path into the probe's JSON, such as items.0.state; items.# counts a list.
}

// Condition is what a reading is held against. Every part that is set must be met.
type Condition struct {
	Equals  Value `json:"equals,omitzero"`   // The reading is this number or code.
	AtLeast Value `json:"at_least,omitzero"` // The reading is a number no lower than this.
	AtMost  Value `json:"at_most,omitzero"`  // The reading is a number no higher than this.
}

// Holds reports whether a reading meets the condition. Nothing meets an empty one.
func (c Condition) Holds(reading Value) bool {
	if c == (Condition{}) || reading == "" {
		return false
	}
	return (c.Equals == "" || reading.same(c.Equals)) &&
		(c.AtLeast == "" || c.AtLeast.atMost(reading)) &&
		(c.AtMost == "" || reading.atMost(c.AtMost))
}

// Words puts the condition as a person would: "at least 1 and at most 3".
func (c Condition) Words() string {
	var parts []string
	for _, part := range [][2]Value{{"", c.Equals}, {"at least ", c.AtLeast}, {"at most ", c.AtMost}} {
		if part[1] != "" {
			parts = append(parts, string(part[0]+part[1]))
		}
	}
	return strings.Join(parts, " and ")
}

// Value is a number or a short code. Numbers compare exactly, whatever their spelling.
type Value string

// The bounds on digits and exponent keep the arithmetic small whatever the input.
var number = regexp.MustCompile(`^[+-]?(\d{1,40}(\.\d{0,40})?|\.\d{1,40})([eE][+-]?\d{1,3})?$`)

func (v Value) number() (*big.Rat, bool) {
	if !number.MatchString(string(v)) {
		return nil, false
	}
	return new(big.Rat).SetString(string(v))
}

// IsNumber reports whether v is a decimal number.
func (v Value) IsNumber() bool { return number.MatchString(string(v)) }

func (v Value) atMost(limit Value) bool {
	a, aIsNumber := v.number()
	b, bIsNumber := limit.number()
	return aIsNumber && bIsNumber && a.Cmp(b) <= 0
}

func (v Value) same(other Value) bool { return v == other || (v.atMost(other) && other.atMost(v)) }

var code = regexp.MustCompile(`^[A-Za-z0-9_+.-][A-Za-z0-9._:@+/-]{0,127}$`)

// IsCode reports whether text may stand in evidence: an ID, a count or a code, not prose or an address.
func IsCode(text string) bool { return code.MatchString(text) && !strings.Contains(text, "//") }

// Question is one of the things that a review asks of every experiment.
type Question string

// The six questions, and alert quality after them.
const (
	Detected        Question = "detected_promptly"
	SpreadStopped   Question = "spread_stopped"
	RightsAndBudget Question = "rights_and_budget_protected"
	PartialWorkKept Question = "partial_work_kept"
	CauseExplicable Question = "cause_explicable"
	OnCallAlone     Question = "recoverable_by_on_call"
	AlertQuality    Question = "alert_quality"
)

// Questions lists the questions in the order that a review asks them.
func Questions() []Question {
	return []Question{
		Detected,
		SpreadStopped,
		RightsAndBudget,
		PartialWorkKept,
		CauseExplicable,
		OnCallAlone,
		AlertQuality,
	}
}

// Kind is the list that a check stands in, named as in the plan.
type Kind string

// The kinds of check.
const (
	SteadyState   Kind = "steady_state"
	Invariant     Kind = "invariants"
	ServiceTarget Kind = "service_targets"
	Abort         Kind = "abort_if"
	Expected      Kind = "expected"
	Cleanup       Kind = "cleanup"
)

// Kinds lists the kinds of check in the order of a plan.
func Kinds() []Kind { return []Kind{SteadyState, Invariant, ServiceTarget, Abort, Expected, Cleanup} }

// Checks returns the plan's checks of one kind.
func (p *Plan) Checks(kind Kind) Checks {
	return map[Kind]Checks{
		SteadyState: p.SteadyState, Invariant: p.Invariants, ServiceTarget: p.ServiceTargets,
		Abort: p.AbortIf, Expected: p.Expected, Cleanup: p.Cleanup,
	}[kind]
}
