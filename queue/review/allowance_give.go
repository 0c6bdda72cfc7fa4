package review

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/sluice-console/sluice/internal/ids"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// giveAllowance starts the allowance that a ballot asks for, once the ballot has been cast. before is the review as the
// ballot found it. An error undoes the vote too, so that nobody believes in an allowance that does not exist.
//
// The allowance is made from the review as it was approved: after an edit, and under the newest policy.
func (s *Service) giveAllowance(tx *store.Tx, actor policy.Actor, before Review, allow *Allow) error {
	if allow == nil {
		return nil
	}
	if before.State != Pending {
		return requireSameAllowance(tx, actor, before, allow)
	}
	approved, err := ReadDetail(tx, tx.Stream(), before.ID)
	if err != nil {
		return err
	}
	rules, err := s.policies.Current(tx, tx.Stream())
	if err != nil {
		return err
	}
	if why := approved.whyNoAllowance(rules.Reviews); why != "" {
		return cannotAllow("allow", "no allowance can start from this review, because %s; approve it alone", why)
	}
	if approved.State != Approved { // With a quorum of one, only an edit that changes the team leaves it pending.
		const format = "your changes send this review to the team %s, so you cannot allow more like it; " +
			"send the changes alone"
		return cannotAllow("allow", format, approved.Team)
	}
	if longest := rules.Reviews.AllowFor; allow.For > longest {
		return cannotAllow("allow.for", "the policy lets an allowance last for at most %s", longest)
	}
	terms, err := allow.termsFor(approved)
	if err != nil {
		return err
	}
	if err := requireRoomForAllowance(tx, terms.RunID); err != nil {
		return err
	}
	if err := makeHashKey(tx); err != nil {
		return err
	}
	terms.ID = ids.New()
	terms.Values, err = terms.hashValues(tx, approved)
	if err != nil {
		return err
	}
	return tx.Append(approved.ID, AllowanceGiven{terms})
}

// cannotAllow is a problem with a field, in a sentence that the console can show as it is.
func cannotAllow(field, format string, args ...any) error {
	return problem.New(problem.Invalid, "invalid", format, args...).At(field)
}

// whyNoAllowance says why an allowance cannot start from the review. It is empty if one can.
func (d Detail) whyNoAllowance(rules policy.Reviews) string {
	switch why := d.whyNeverAllowed(); {
	case rules.AllowFor == 0:
		return "the policy has turned allowances off"
	case why != "":
		return why
	case d.Erased:
		return "its arguments were erased"
	case d.Content.TokenID == "":
		return "Sluice does not know which token asked for it"
	default:
		return ""
	}
}

// termsFor works out what the allowance covers, apart from its ID and the hash of its values.
func (a *Allow) termsFor(approved Detail) (AllowanceTerms, error) {
	terms := AllowanceTerms{
		Agent:           approved.SubmittedBy,
		TokenID:         approved.Content.TokenID,
		RunID:           approved.RunID,
		Action:          approved.Action,
		Vendor:          approved.Vendor,
		Team:            approved.Team,
		Private:         approved.Private,
		Frees:           a.Same != nil,
		Same:            slices.Compact(slices.Sorted(slices.Values(a.Same))),
		For:             a.For,
		Count:           a.count(),
		Total:           a.Total,
		Amount:          approved.BudgetRisk,
		Irreversibility: approved.Irreversibility,
		Rules:           seenRules(approved.Rules),
		Shell:           describe(approved.Content.Facts).kind == shellCall,
		Body:            approved.Body,
	}
	names := slices.Sorted(maps.Keys(fieldsOf(approved.Content.Args)))
	for i, name := range a.Same {
		// A misspelt name would free the very argument that the person meant to hold.
		if !slices.Contains(names, name) {
			return terms, cannotAllow(fmt.Sprintf("allow.same[%d]", i), "this action has no argument named %q", name)
		}
	}
	if !terms.Frees || terms.Total != nil || !approved.hasCost() {
		return terms, nil
	}
	if len(names) == 0 || !slices.Equal(terms.Same, names) {
		const message = "this action has a cost, and its arguments may change, so the allowance needs a total"
		return terms, cannotAllow("allow.total", message)
	}
	// The person named every argument and no total, so an added argument must not be free either.
	terms.Frees = false
	terms.Same = nil
	return terms, nil
}

// hashValues hashes those of a review's arguments that the allowance holds fixed.
func (t AllowanceTerms) hashValues(r store.Reader, d Detail) (string, error) {
	digest := d.Digest
	if t.Frees {
		var err error
		digest, err = digestOf(pickArguments(d.Content.Args, t.Same))
		if err != nil {
			return "", err
		}
	}
	return keyedHash(r, d.Project, t.ID+digest)
}

func requireRoomForAllowance(tx *store.Tx, runID string) error {
	const query = "SELECT run_id FROM allowances WHERE project = ? AND " + inForce
	runs, err := store.All(tx, store.Column[string], query, tx.Stream(), tx.Now())
	if err != nil {
		return err
	}
	const format = "this %s has %d allowances in force, which is the most; revoke one, or approve this alone"
	if len(runs) >= mostAllowancesInProject {
		return problem.New(problem.Conflict, "too_many_allowances", format, "project", len(runs)).At("allow")
	}
	ofRun := slices.DeleteFunc(runs, func(other string) bool { return other != runID })
	if len(ofRun) >= mostAllowancesInRun {
		return problem.New(problem.Conflict, "too_many_allowances", format, "run", len(ofRun)).At("allow")
	}
	return nil
}

// requireSameAllowance accepts a ballot that is sent again only if it asks for the allowance that it gave the first
// time. A repeat never starts one, so it cannot renew an allowance that has been used up or revoked.
func requireSameAllowance(tx *store.Tx, actor policy.Actor, approved Review, allow *Allow) error {
	const format = "this review is already %s, and an allowance starts only with the approval itself"
	tooLate := problem.New(problem.Conflict, "already_decided", format, approved.Ending()).With("state", approved.State)
	if approved.GaveAllowance == "" {
		return tooLate
	}
	given, err := findAllowance(tx, tx.Stream(), approved.GaveAllowance)
	if err != nil {
		return err
	}
	detail, err := approved.WithContent(tx)
	if err != nil {
		return err
	}
	asked, invalid := allow.termsFor(detail)
	asked.ID = given.ID
	asked.Values = given.Values
	if invalid != nil || given.By != actor.Name || !reflect.DeepEqual(asked, given.AllowanceTerms) {
		return tooLate
	}
	return nil
}
