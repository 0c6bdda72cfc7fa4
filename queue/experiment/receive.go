package experiment

import (
	"context"

	"github.com/sluice-console/sluice/internal/ids"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/report"
	"github.com/sluice-console/sluice/store"
)

// SendReport takes a report's file in any format, computes its verdicts and asks for a sign-off.
// release may be empty. The same content again is the same report, though it may bring a signature.
func (s *Service) SendReport(
	ctx context.Context, actor policy.Actor, file []byte, release string,
) (standing Standing, created bool, err error) {
	// An error in the file waits until the guard has checked the actor.
	u, readErr := s.prepare(ctx, actor, file, release)
	err = s.guard.Do(ctx, actor, policy.SendReports, func(tx *store.Tx, _ policy.Actor) error {
		if readErr != nil {
			return readErr
		}
		known, err := selectFirst[Report](recordsIn(tx), "reports", "digest = ?", u.digest)
		if err != nil {
			return err
		}
		created = known == nil
		var r Report
		if created {
			r, err = receive(tx, u)
		} else {
			r, err = supplement(tx, *known, u)
		}
		if err != nil {
			return err
		}
		if err := s.updateFindings(tx, r, u.assessment.With(report.Fail)); err != nil {
			return err
		}
		standing, err = recordsIn(tx).standingByID(r.ID)
		if len(r.Judgements) == 0 { // The upload was assessed with none.
			standing.reword(u.assessment)
		}
		return err
	})
	return standing, created, err
}

func receive(tx *store.Tx, u upload) (r Report, err error) {
	if err := adoptRules(tx); err != nil {
		return r, err
	}
	id := ids.New()
	heading := headingOf(u.Report, tx.Now())
	heading.Digest = u.digest
	heading.Body, err = tx.PutBody(id, u.body)
	if err != nil {
		return r, err
	}
	previous, err := recordsIn(tx).latestRunFor(heading.Release, heading.Plan.ID)
	if err != nil {
		return r, err
	}
	r, err = recordReport(tx, id, Received{heading, outcomeOf(u.assessment)})
	if err != nil {
		return r, err
	}
	r, err = supplement(tx, r, u)
	if err != nil {
		return r, err
	}
	if err := askForSignOff(tx, r, r.ID); err != nil {
		return r, err
	}
	return r, supersedeSignOff(tx, previous, r)
}

// supplement records what an upload adds to a stored report: a better signature, and how it compares with its plan.
func supplement(tx *store.Tx, r Report, u upload) (Report, error) {
	signature, err := newSignature(tx, r, u)
	if err != nil {
		return r, err
	}
	if signature != nil {
		r, err = recordSignature(tx, r.ID, *signature)
		if err != nil {
			return r, err
		}
	}
	if r.Comparison != nil {
		return r, nil
	}
	revision, err := recordsIn(tx).revisionWith(r.Plan.ID, r.Plan.Digest)
	if err != nil {
		return r, err
	}
	if revision == nil {
		return r, nil
	}
	p, err := recordsIn(tx).planAt(*revision)
	if err != nil {
		return r, err
	}
	if err := tx.AppendAs(store.SystemActor, r.ID, compare(u.Report, p)); err != nil {
		return r, err
	}
	return recordsIn(tx).report(r.ID)
}

func recordSignature(tx *store.Tx, reportID string, signature Signature) (Report, error) {
	r, err := recordReport(tx, reportID, signature)
	if err != nil {
		return r, err
	}
	if err := keepOnSignature(tx, r); err != nil {
		return r, err
	}
	return recordsIn(tx).report(reportID)
}

// newSignature returns the upload's signature if it is worth more than the one on record, and otherwise nil.
func newSignature(tx *store.Tx, r Report, u upload) (*Signature, error) {
	switch {
	case u.Envelope == nil || (r.Signature != nil && !u.signer.Active()):
		return nil, nil
	case u.signer.ID == "":
		return &Signature{}, nil
	}
	recorded, err := recordsIn(tx).keyOf(r)
	if err != nil {
		return nil, err
	}
	if recorded.Active() {
		return nil, nil
	}
	envelope, err := tx.PutBody(r.ID, u.Envelope.JSON())
	if err != nil {
		return nil, err
	}
	return &Signature{KeyID: u.signer.ID, Owner: u.signer.Owner, Envelope: envelope}, nil
}

// recordReport appends an event about a report and reads the report again.
func recordReport(tx *store.Tx, id string, event store.Payload) (Report, error) {
	if err := tx.Append(id, event); err != nil {
		return Report{}, err
	}
	return recordsIn(tx).report(id)
}
