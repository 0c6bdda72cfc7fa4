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
func (s *Service) SendReport(ctx context.Context, actor policy.Actor, file []byte, release string) (standing Standing, created bool, err error) {
	a, readErr := s.prepare(ctx, actor, file, release)
	err = s.guard.Do(ctx, actor, policy.SendReports, func(tx *store.Tx, _ policy.Actor) error {
		if readErr != nil {
			return readErr
		}
		known, err := selectFirst[Report](recordsIn(tx), "reports", "digest = ?", a.digest)
		var r Report
		switch created = known == nil; {
		case err != nil:
		case created:
			r, err = receive(tx, a)
		default:
			r, err = vouch(tx, *known, a)
		}
		if err == nil {
			err = s.followFindings(tx, r, a.assessment.With(report.Fail))
		}
		if err == nil {
			standing, err = recordsIn(tx).standingByID(r.ID)
		}
		return err
	})
	return standing, created, err
}

func receive(tx *store.Tx, a arrival) (r Report, err error) {
	id, heading := ids.New(), headingOf(a.Report, tx.Now())
	heading.Digest = a.digest
	if heading.Body, err = tx.PutBody(id, a.body); err != nil {
		return r, err
	}
	previous, err := recordsIn(tx).latestRunFor(heading.Release, heading.Plan.ID)
	if err != nil {
		return r, err
	}
	if r, err = recordReport(tx, id, Received{heading, outcomeOf(a.assessment)}); err != nil {
		return r, err
	}
	if r, err = vouch(tx, r, a); err != nil {
		return r, err
	}
	if err := askForSignOff(tx, r, r.ID); err != nil {
		return r, err
	}
	return r, supersedeSignOff(tx, previous, r)
}

// vouch records what this arrival adds to a report: a better signature, and how it compares with its plan.
func vouch(tx *store.Tx, r Report, a arrival) (Report, error) {
	signature, err := newSignature(tx, r, a)
	if signature != nil && err == nil {
		r, err = recordReport(tx, r.ID, *signature)
	}
	if err != nil || r.Comparison != nil {
		return r, err
	}
	revision, err := recordsIn(tx).revisionWith(r.Plan.ID, r.Plan.Digest)
	if revision == nil {
		return r, err
	}
	p, err := recordsIn(tx).planAt(*revision)
	if err != nil {
		return r, err
	}
	if err := tx.AppendAs(store.SystemActor, r.ID, compare(a.Report, p)); err != nil {
		return r, err
	}
	return recordsIn(tx).report(r.ID)
}

// newSignature is nil unless the arrival's signature is worth more than the one on record.
func newSignature(tx *store.Tx, r Report, a arrival) (*Signature, error) {
	switch {
	case a.Envelope == nil || (r.Signature != nil && !a.signer.Active()):
		return nil, nil
	case a.signer.ID == "":
		return &Signature{}, nil
	}
	if held, err := recordsIn(tx).keyOf(r); err != nil || held.Active() {
		return nil, err
	}
	envelope, err := tx.PutBody(r.ID, a.Envelope.JSON())
	return &Signature{KeyID: a.signer.ID, Owner: a.signer.Owner, Envelope: envelope}, err
}

// recordReport appends an event about a report and reads the report again.
func recordReport(tx *store.Tx, id string, event store.Payload) (Report, error) {
	if err := tx.Append(id, event); err != nil {
		return Report{}, err
	}
	return recordsIn(tx).report(id)
}
