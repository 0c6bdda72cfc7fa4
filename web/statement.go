package web

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/views"
)

func (s *Server) showStatement(v *visit) error {
	return v.render(views.StatementPage(v.field("vendor"), v.field("complete_until")))
}

func (s *Server) previewStatement(v *visit) error {
	if err := v.actor.Need(policy.Operate); err != nil {
		return err
	}
	statement, err := v.statement()
	if err != nil {
		return err
	}
	preview, err := s.q.Gate.PreviewStatement(v.ctx, v.actor, statement)
	if err != nil {
		return err
	}
	findings, err := json.Marshal(preview.Settle)
	if err != nil {
		return err
	}
	return v.render(views.StatementPreviewPage(views.StatementPreview{
		Preview:  preview,
		Findings: string(findings),
		Vendor:   statement.Vendor,
		Filename: v.Request().MultipartForm.File["file"][0].Filename,
	}))
}

func (v *visit) statement() (statement gate.Statement, err error) {
	statement.Vendor = v.field("vendor")
	if until := v.field("complete_until"); until != "" {
		statement.CompleteUntil, err = parseFormTime(until)
		if err != nil {
			return statement, problem.Field("complete_until", "must be a time in UTC, such as 2027-01-05T17:00")
		}
	}
	file, _, err := v.Request().FormFile("file")
	if err != nil {
		return statement, problem.Field("file", "is required: choose the statement")
	}
	defer file.Close()
	statement.File, err = io.ReadAll(file)
	return statement, err
}

// parseFormTime reads the value of a datetime-local input, which browsers send with or without seconds.
func parseFormTime(text string) (time.Time, error) {
	if at, err := time.Parse("2006-01-02T15:04:05", text); err == nil {
		return at, nil
	}
	return time.Parse("2006-01-02T15:04", text)
}

func (v *visit) previewedFindings() (proposals []gate.Proposal, err error) {
	if json.Unmarshal([]byte(v.field("findings")), &proposals) != nil {
		return nil, problem.New(problem.Malformed, "malformed",
			"the preview did not come back whole; upload the statement again")
	}
	return proposals, nil
}

func (s *Server) showStatementAgain(v *visit) error {
	proposals, err := v.previewedFindings()
	if err != nil {
		return s.showStatement(v)
	}
	v.frame.Shows = views.ShowsAnswer
	return v.render(views.StatementPreviewPage(views.StatementPreview{
		Preview:  gate.Preview{Settle: proposals},
		Findings: v.field("findings"),
		Vendor:   v.field("vendor"),
	}))
}

func (s *Server) confirmStatement(v *visit) error {
	proposals, err := v.previewedFindings()
	if err != nil {
		return err
	}
	settlements := make([]gate.Settlement, len(proposals))
	for i, proposal := range proposals {
		settlements[i] = proposal.Settlement
	}
	outcomes, err := s.q.Gate.SettleMany(v.ctx, v.actor, v.field("note"), settlements)
	if err != nil {
		return err
	}
	refused := slices.DeleteFunc(outcomes, func(o gate.Outcome) bool { return o.Code == "" })
	flash := fmt.Sprintf("Settled %d of %d.", len(settlements)-len(refused), len(settlements))
	if len(refused) > 0 {
		v.ifUnchanged("They had changed since the preview: %s", refused[0].Detail)
		flash += " The rest had changed since the preview, and are as they were: " + refused[0].Detail
	}
	return v.redirect(s.afterSettling(v, v.field("vendor")), flash)
}
