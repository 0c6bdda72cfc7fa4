package experiment

import (
	"context"
	"slices"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/exactjson"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/report"
	"github.com/sluice-console/sluice/queue/report/dsse"
)

// ReadReport reads a report's file in any format, and says so if it holds a plan instead.
func ReadReport(file []byte) (report.Document, error) {
	document, err := report.Read(file)
	if err != nil {
		return document, err
	}
	if document.Report == nil {
		return document, problem.New(problem.Invalid, "unknown_format",
			"the file is a plan; send it to /plans, or with sluice plan send")
	}
	return document, nil
}

// NameRelease says which release a report speaks for, if it does not say so itself.
// Evidence from one release is never relabelled for another.
func NameRelease(document report.Document, release string) error {
	switch r := document.Report; {
	case release == "" || release == r.Release:
		return nil
	case r.Release != "":
		return problem.Field("release",
			"is %.80q, but the report is of release %q; run the experiment again for the new one", release, r.Release)
	case document.Envelope != nil:
		return problem.Field("release", "cannot be added to a signed report; name the release before signing")
	default:
		r.Release = release
		return check.Key("release", release)
	}
}

// upload is a report's file, read, checked and assessed. That work is slow, so it is done before
// the project's lock is taken.
type upload struct {
	report.Document
	digest     string
	body       []byte // only the fields of the report format, never the file
	assessment report.Assessment
	signer     SigningKey // zero unless a registered key signed it
}

func (s *Service) prepare(ctx context.Context, actor policy.Actor, file []byte, release string) (u upload, err error) {
	if err := actor.Need(policy.SendReports); err != nil {
		return u, err
	}
	u.Document, err = ReadReport(file)
	if err != nil {
		return u, err
	}
	if err := NameRelease(u.Document, release); err != nil {
		return u, err
	}
	if u.Envelope != nil {
		r := records{Reader: s.guard.Store().Read(ctx), project: actor.Project}
		u.signer, err = signerOf(ctx, r, u.Envelope)
		if err != nil {
			return u, err
		}
	}
	u.digest = u.Report.Digest()
	u.assessment = report.Assess(u.Report)
	u.body, err = exactjson.Marshal(u.Report)
	return u, err
}

// signerOf finds the registered key that signed an envelope, if one did. An envelope that
// claims such a key and does not verify has been tampered with, and is refused.
func signerOf(ctx context.Context, r records, envelope *dsse.Envelope) (SigningKey, error) {
	candidates, err := r.activeKeys()
	if err != nil {
		return SigningKey{}, err
	}
	claimed, err := r.keysClaimedBy(envelope)
	if err != nil {
		return SigningKey{}, err
	}
	// Active keys come first, so a revoked key counts only if no active one signed.
	for _, key := range slices.Concat(candidates, claimed) {
		if err := ctx.Err(); err != nil {
			return SigningKey{}, err
		}
		if _, err := envelope.Verify(key.PublicKey); err == nil {
			return key, nil
		}
	}
	if len(claimed) > 0 {
		return SigningKey{}, problem.New(problem.Invalid, "bad_signature",
			"the signature by key %s does not match: the report was changed after it was signed", claimed[0].Name)
	}
	return SigningKey{}, nil
}

func (r records) keysClaimedBy(envelope *dsse.Envelope) (claimed []SigningKey, err error) {
	for _, signature := range envelope.Signatures {
		found, err := selectAll[SigningKey](r, "signing_keys", "id = ?", signature.KeyID)
		if err != nil {
			return nil, err
		}
		claimed = append(claimed, found...)
	}
	return claimed, nil
}

// HoldsPlan reports whether a file is a valid plan, for a caller that takes plans and reports alike.
func HoldsPlan(file []byte) bool {
	document, err := report.Read(file)
	return err == nil && document.Plan != nil
}
