package client

import (
	"context"
	"iter"
	"net/http"
	"net/url"
)

// SendPlan asks people to approve a plan's file. Wait on its ReviewID for their answer.
func (c *Client) SendPlan(ctx context.Context, file []byte) (PlanRevision, error) {
	return post[PlanRevision](ctx, c, "/plans", file)
}

// PlanRevision reads one revision of a plan, by its digest or its number.
func (c *Client) PlanRevision(ctx context.Context, planID, digestOrNumber string) (PlanRevision, error) {
	path := "/plans/" + url.PathEscape(planID) + "/revisions/" + url.PathEscape(digestOrNumber)
	return get[PlanRevision](ctx, c, path)
}

// PlanApproved reports whether a digest is the plan's approved revision. One that was never sent is not.
func (c *Client) PlanApproved(ctx context.Context, planID, digest string) (bool, error) {
	revision, err := c.PlanRevision(ctx, planID, digest)
	if Code(err) == "not_found" {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	return revision.Approved() && revision.Digest == digest, nil
}

// SendReport sends a Sluice report, signed or not, a Chaos Toolkit journal or Litmus results.
// release is for an unsigned file that names none, and may be empty.
func (c *Client) SendReport(ctx context.Context, file []byte, release string) (Report, error) {
	query := url.Values{"release": {release}}
	return call[Report](ctx, c, request{method: http.MethodPost, path: "/reports", query: query, body: file})
}

// Report reads a report as it stands now, with its points and findings.
func (c *Client) Report(ctx context.Context, id string) (Report, error) {
	return get[Report](ctx, c, "/reports/"+url.PathEscape(id))
}

// ReportFilter picks reports. The zero value is all of them.
type ReportFilter struct {
	PlanID  string
	Release string
}

// Reports lists reports, the latest first.
func (c *Client) Reports(ctx context.Context, f ReportFilter) iter.Seq2[Report, error] {
	return pages[Report](ctx, c, "/reports", url.Values{"plan_id": {f.PlanID}, "release": {f.Release}})
}

// Judgement is a person's answer to an inconclusive point.
type Judgement struct {
	Point   string `json:"point"`
	Verdict string `json:"verdict"` // pass or fail
	Reason  string `json:"reason"`
}

// Judge settles a point of a report. It takes a personal token.
func (c *Client) Judge(ctx context.Context, reportID string, j Judgement) (Report, error) {
	return post[Report](ctx, c, "/reports/"+url.PathEscape(reportID)+"/judgements", j)
}

// AskForSignOffAgain puts a report whose sign-off was refused back in the queue. It takes a personal token.
func (c *Client) AskForSignOffAgain(ctx context.Context, reportID, reason string) (Report, error) {
	return post[Report](ctx, c, "/reports/"+url.PathEscape(reportID)+"/ask-again", map[string]string{"reason": reason})
}

// AskToWithdrawReport asks to withdraw a report that nobody has signed. It takes a personal token.
// The report counts until a second person approves its Withdrawal.ReviewID.
func (c *Client) AskToWithdrawReport(ctx context.Context, reportID, reason string) (Report, error) {
	return post[Report](ctx, c, "/reports/"+url.PathEscape(reportID)+"/withdraw", map[string]string{"reason": reason})
}

// ExperimentFindingFilter picks findings. The zero value is those that are open.
type ExperimentFindingFilter struct {
	State  string // open, accepted, fixed or all
	PlanID string
}

// ExperimentFindings lists findings, newest first.
func (c *Client) ExperimentFindings(
	ctx context.Context, f ExperimentFindingFilter,
) iter.Seq2[ExperimentFinding, error] {
	return pages[ExperimentFinding](ctx, c, "/findings", url.Values{"state": {f.State}, "plan_id": {f.PlanID}})
}

// AcceptRisk keeps a finding from holding releases back until the risk expires. It takes a personal token.
func (c *Client) AcceptRisk(ctx context.Context, findingID string, risk AcceptedRisk) (ExperimentFinding, error) {
	risk.AcceptedBy = ""
	risk.OwnerLeft = false
	return post[ExperimentFinding](ctx, c, "/findings/"+url.PathEscape(findingID)+"/accept", risk)
}

// CheckRelease asks whether a release is qualified. A release that is not qualified is no error.
func (c *Client) CheckRelease(ctx context.Context, release string) (ReleaseCheck, error) {
	return get[ReleaseCheck](ctx, c, "/releases/"+url.PathEscape(release))
}

// SigningKeyRequest is a key to register.
type SigningKeyRequest struct {
	Name      string `json:"name"`
	PublicKey string `json:"public_key"`      // Ed25519: PEM, or its 32 bytes in base64
	Owner     string `json:"owner,omitempty"` // who holds it, and so cannot sign off what it signs
}

// RegisterSigningKey makes the project trust the reports that a key signs. It takes an admin's token.
func (c *Client) RegisterSigningKey(ctx context.Context, r SigningKeyRequest) (SigningKey, error) {
	return post[SigningKey](ctx, c, "/signing-keys", r)
}

// RevokeSigningKey ends that trust for good, for the reports that it has already signed too.
func (c *Client) RevokeSigningKey(ctx context.Context, nameOrID, reason string) (SigningKey, error) {
	path := "/signing-keys/" + url.PathEscape(nameOrID) + "/revoke"
	return post[SigningKey](ctx, c, path, map[string]string{"reason": reason})
}

// SigningKeys lists the project's keys, revoked ones too.
func (c *Client) SigningKeys(ctx context.Context) iter.Seq2[SigningKey, error] {
	return pages[SigningKey](ctx, c, "/signing-keys", nil)
}
