package web

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/words"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/gate"
	"github.com/sluice-console/sluice/views"
	"github.com/sluice-console/sluice/web/wire"
)

func (s *Server) showStatement(v *visit) error {
	return v.render(views.StatementPage(v.field("vendor"), v.field("complete_until")))
}

// previewStatement shows what the form's statement would settle now, or asks which columns to read.
func (s *Server) previewStatement(v *visit) error {
	if err := v.actor.Need(policy.Operate); err != nil {
		return err
	}
	statement, filename, err := v.statement()
	if err != nil {
		return err
	}
	page := views.StatementPreview{
		Vendor:        statement.Vendor,
		Filename:      filename,
		CompleteUntil: v.field("complete_until"),
		Note:          v.Request().PostForm.Get("note"), // It is only passed on, so it must not count as used.
	}
	page.File, err = packFile(statement.File)
	if err != nil {
		return err
	}
	v.frame.Shows = views.ShowsAnswer
	page.Preview, err = s.q.Gate.PreviewStatement(v.ctx, v.actor, statement)
	if err != nil {
		return s.askForMapping(v, page, statement, err)
	}
	page.ReadAs = readAs(statement.Vendor, page.Mapping)
	page.Chosen = v.carriesStatement() && (v.field("chosen") != "" || v.field("read_as") != page.ReadAs)
	findings, err := json.Marshal(page.Settle)
	if err != nil {
		return err
	}
	discrepancies, err := json.Marshal(page.Differing())
	if err != nil {
		return err
	}
	page.Findings = string(findings)
	page.Discrepancies = string(discrepancies)
	return v.render(views.StatementPreviewPage(page))
}

// askForMapping answers the refusal of a preview, unless the fault is one that no choice of columns could mend.
func (s *Server) askForMapping(v *visit, page views.StatementPreview, statement gate.Statement, cause error) error {
	if !problem.Is(cause, problem.Malformed) && !problem.Is(cause, problem.Invalid) {
		return cause
	}
	layout, err := s.q.Gate.DescribeStatement(v.ctx, v.actor, statement)
	if err != nil {
		return err
	}
	page.Layout = layout
	v.status = wire.ProblemFor(cause, s.q.Store.Logger()).Status
	return v.render(views.StatementMappingPage(page, cause.Error()))
}

func (s *Server) showStatementAgain(v *visit) error {
	if v.carriesStatement() && v.actor.Can(policy.Operate) {
		return s.previewStatement(v)
	}
	proposals, err := v.proposals("findings")
	if err != nil || len(proposals) == 0 {
		return s.showStatement(v)
	}
	v.frame.Shows = views.ShowsAnswer
	return v.render(views.StatementPreviewPage(views.StatementPreview{
		Preview:  gate.Preview{Settle: proposals},
		Findings: v.field("findings"),
		Vendor:   v.field("vendor"),
	}))
}

// previewAgain shows the statement as it compares now, under a message about what the form did.
func (s *Server) previewAgain(v *visit, flash string) error {
	v.frame.Flash = v.truthful(flash)
	if err := v.loadFrame(); err != nil {
		return err
	}
	return s.previewStatement(v)
}

func (s *Server) confirmStatement(v *visit) error {
	if err := v.actor.Need(policy.Operate); err != nil {
		return err
	}
	findings, err := v.proposals("findings")
	if err != nil {
		return err
	}
	differing, err := v.proposals("discrepancies")
	if err != nil {
		return err
	}
	if v.field("correct") != "" {
		return s.correctFromStatement(v, differing)
	}
	mapping, asPreviewed, err := s.confirmedMapping(v)
	if err != nil {
		return err
	}
	if !asPreviewed {
		v.ifUnchanged("The file is now read in another way, so check this new preview first.")
		return s.previewAgain(v, "")
	}
	flash, allSettled, err := s.recordStatement(v, findings, gate.Unalerted(differing), mapping)
	if err != nil {
		return err
	}
	if v.carriesStatement() && (!allSettled || len(differing) > 0) {
		return s.previewAgain(v, flash)
	}
	return v.redirect(s.afterSettling(v, v.field("vendor")), flash)
}

// confirmedMapping returns the mapping that the form shows, and whether its findings were made with that one.
func (s *Server) confirmedMapping(v *visit) (mapping gate.Mapping, asPreviewed bool, err error) {
	if !v.carriesStatement() {
		return gate.Mapping{}, true, nil
	}
	statement, _, err := v.statement()
	if err != nil {
		return gate.Mapping{}, false, err
	}
	layout, err := s.q.Gate.DescribeStatement(v.ctx, v.actor, statement)
	return layout.Mapping, readAs(statement.Vendor, layout.Mapping) == v.field("read_as"), err
}

// recordStatement settles the findings, raises the alerts of second payments, and remembers a chosen mapping.
func (s *Server) recordStatement(
	v *visit, findings, seconds []gate.Proposal, mapping gate.Mapping,
) (flash string, allSettled bool, err error) {
	var done []string
	outcomes, err := s.settleProposals(v, findings)
	if err != nil {
		return "", false, err
	}
	refused := slices.DeleteFunc(outcomes, func(o gate.Outcome) bool { return o.Code == "" })
	if len(findings) > 0 {
		done = append(done, fmt.Sprintf("Settled %d of %d.", len(findings)-len(refused), len(findings)))
	}
	if len(refused) > 0 {
		v.ifUnchanged("The preview was out of date: %s", refused[0].Detail)
		done = append(done, "For the rest, the preview was out of date: "+refused[0].Detail+".")
	}

	outcomes, err = s.settleProposals(v, seconds)
	if err != nil {
		return "", false, err
	}
	alerted := slices.DeleteFunc(outcomes, func(o gate.Outcome) bool { return o.Code != gate.SecondPayment })
	if len(alerted) > 0 {
		done = append(done, "Raised the alert for "+words.Count(len(alerted), "second payment")+".")
	}

	if vendor := v.field("vendor"); vendor != "" && v.field("chosen") != "" {
		if err := s.q.Gate.RememberMapping(v.ctx, v.actor, vendor, mapping); err != nil {
			return "", false, err
		}
		done = append(done, "The columns are remembered for "+vendor+".")
	}
	return strings.Join(done, " "), len(refused) == 0, nil
}

func (s *Server) settleProposals(v *visit, proposals []gate.Proposal) ([]gate.Outcome, error) {
	note := v.field("note")
	if len(proposals) == 0 {
		return nil, nil
	}
	return s.q.Gate.SettleMany(v.ctx, v.actor, note, gate.Settlements(proposals))
}

// correctFromStatement records the one difference whose button was pressed, and nothing else of the preview.
func (s *Server) correctFromStatement(v *visit, differing []gate.Proposal) error {
	i := v.number("correct")
	if i < 0 || i >= len(differing) || differing[i].Discrepancy == nil {
		return errPreviewDamaged
	}
	chosen := differing[i]
	chosen.Correction = &chosen.Discrepancy.Difference
	outcomes, err := s.settleProposals(v, []gate.Proposal{chosen})
	if err != nil {
		return err
	}
	a, err := s.q.Gate.Find(v.ctx, v.actor, chosen.ActionID)
	if err != nil {
		return err
	}
	flash := "Corrected " + a.Label() + "."
	v.ifUnchanged("It had been corrected already.")
	switch outcome := outcomes[0]; {
	case outcome.Code != "":
		flash = "The preview was out of date: " + outcome.Detail + "."
		v.ifUnchanged("%s", flash)
	case outcome.ReviewID != "":
		flash = "The refund for " + a.Label() + " is not recorded until a budget owner agrees. It is in the queue."
	}
	return s.previewAgain(v, flash)
}
