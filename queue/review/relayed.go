package review

import (
	"slices"
	"time"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// Relayed is what only the gateway can say of a request. None of it is read from JSON.
type Relayed struct {
	// Vendor is who will be called. Rules see it, as they will at the gate.
	Vendor string `json:"-"`
	// Budget is the one that the call will name at the gate, if any. Rules see it too.
	Budget string `json:"-"`
	// NeedsPerson, unless it is empty, says why nothing but a person's vote may approve the request.
	NeedsPerson string `json:"-"`
}

// handToPerson takes away any rule's approval, if the request needs a person.
func (r Relayed) handToPerson(ruling *policy.Ruling) {
	if r.NeedsPerson == "" {
		return
	}
	for _, match := range slices.Clone(ruling.Matches) {
		if match.AutoApprove {
			ruling.HandToPerson(match.Name, r.NeedsPerson)
		}
	}
}

// SubmitIn is Submit inside a command, for a request whose key is new.
func (s *Service) SubmitIn(tx *store.Tx, actor policy.Actor, request Request) (Detail, error) {
	if err := request.validate(); err != nil {
		return Detail{}, err
	}
	digest, err := request.digest()
	if err != nil {
		return Detail{}, err
	}
	terms, _ := request.split()
	if err := requireSubmitter(tx, actor, terms); err != nil {
		return Detail{}, err
	}
	return s.submitNew(tx, actor, request, digest)
}

// Rejection finds the latest review of exactly this action, asked for by this token in any run,
// that a person has rejected within WithoutRun and has not reopened.
func (a Asker) Rejection(r store.Reader, project, digest string, now time.Time) (Review, bool, error) {
	const query = "SELECT record FROM reviews WHERE project = ? AND action_digest <> '' AND action_digest = ? " +
		"AND last_pending_at > ? AND submitted_by = ? AND " + wasRefused + " " +
		"AND state || '' IN ('rejected', 'answered') " +
		"ORDER BY last_pending_at DESC LIMIT 1"
	return store.One(r, store.Record[Review], query, project, digest, now.Add(-WithoutRun), a.By)
}
