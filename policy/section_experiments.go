package policy

import (
	"fmt"
	"slices"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/internal/problem"
)

const maxRequiredPlans = 100

// Experiments holds what a release needs.
type Experiments struct {
	RequiredPlans []string          `json:"required_plans" doc:"The IDs of the plans that every release needs a qualifying report of."`
	MaxAcceptance duration.Duration `json:"max_acceptance" doc:"The longest that a finding may be accepted as a risk at one time."`
}

func defaultExperiments() Experiments {
	return Experiments{RequiredPlans: []string{}, MaxAcceptance: duration.Duration(90 * duration.Day)}
}

func (e Experiments) validate() error {
	const list = "experiments.required_plans"
	if err := check.Count(list, len(e.RequiredPlans), maxRequiredPlans); err != nil {
		return err
	}
	if err := positive("experiments.max_acceptance", e.MaxAcceptance); err != nil {
		return err
	}
	for i, id := range e.RequiredPlans {
		field := fmt.Sprintf("%s[%d]", list, i)
		if err := check.Name(field, id); err != nil {
			return err
		}
		if slices.Index(e.RequiredPlans, id) < i {
			return problem.Field(field, "names %s a second time; list each plan once", id)
		}
	}
	return nil
}
