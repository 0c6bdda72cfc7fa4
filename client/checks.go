package client

import "context"

// Verdict is what would become of an action if a review of it were submitted now.
type Verdict string

// The verdicts.
const (
	VerdictAllow Verdict = "allow" // A rule would approve it.
	VerdictAsk   Verdict = "ask"   // A person would decide.
	VerdictDeny  Verdict = "deny"  // A rule, a halt or the token's scope stops it.
	VerdictNone  Verdict = "none"  // No rule matches.
)

// Checked is the answer of Check.
type Checked struct {
	Verdict    Verdict       `json:"verdict"`
	Rules      []MatchedRule `json:"rules"`
	Reason     string        `json:"reason"`
	BudgetRisk Money         `json:"budget_risk"` // after any rule's cost
	Budget     string        `json:"budget"`
	Team       string        `json:"team"` // that a review of it would belong to
	HaltID     string        `json:"halt_id"`
}

// Check finds out what the policy would make of a review, which needs no Key or Title here.
// It writes nothing, and even VerdictAllow authorizes nothing: only a review does.
func (c *Client) Check(ctx context.Context, r ReviewRequest) (Checked, error) {
	return post[Checked](ctx, c, "/checks", r)
}
