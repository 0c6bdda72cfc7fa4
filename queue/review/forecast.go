package review

import (
	"cmp"
	"time"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

// Forecast is what Submit would make of a request that has a new key.
type Forecast struct {
	Ruling policy.Ruling
	Digest string // This is the digest of the request's action.
}

// Forecast runs the rules and their limits on a request, for a caller that has checked the actor's access.
// It writes nothing. The request needs no key and no title, since no rule reads those.
func (s *Service) Forecast(r store.Reader, actor policy.Actor, request Request, now time.Time) (Forecast, error) {
	request.Key = cmp.Or(request.Key, "none")
	request.Title = cmp.Or(request.Title, "none")
	if err := request.validate(); err != nil {
		return Forecast{}, err
	}
	digest, err := request.digest()
	if err != nil {
		return Forecast{}, err
	}
	rules, err := s.policies.Current(r, actor.Project)
	if err != nil {
		return Forecast{}, err
	}
	ruling, err := ruleOnRequest(r, rules, actor, request, now)
	return Forecast{Ruling: ruling, Digest: digest}, err
}
