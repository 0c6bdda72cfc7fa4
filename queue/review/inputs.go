package review

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/sluice-console/sluice/internal/check"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/internal/trace"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

const maxInputs = 100

// setInputScope is what a limited token's patterns must cover for it to set inputs. An input belongs to
// no one action: its version can end any approval in the project, or let outdated work through the gate.
const setInputScope = "input.set"

// Input names the version of something that work is made from. Versions are opaque: they have no order.
type Input struct {
	Name     string `json:"name"`
	Version  string `json:"version"`
	Rollback bool   `json:"rollback,omitempty" doc:"Allows a return to a version that was superseded."`
}

// InputSet records an input's current version. Its subject is the input's name.
type InputSet struct {
	Version    string   `json:"version"`
	Supersedes []string `json:"supersedes,omitempty"`
}

func (InputSet) EventType() string  { return "input.set" }
func (e InputSet) Describe() string { return "made " + e.Version + " the current version" }

// SetInput makes a version current, and counts the pending reviews and unused approvals that went stale.
// A late message about an old version is refused, so it cannot undo a newer one.
func (s *Service) SetInput(ctx context.Context, actor policy.Actor, input Input) (stale int, err error) {
	err = s.guard.Do(ctx, actor, policy.Submit, func(tx *store.Tx, actor policy.Actor) error {
		if err := policy.RequireScope(tx, actor, setInputScope, trace.Origin{}); err != nil {
			return err
		}
		if err := cmp.Or(check.Key("name", input.Name), check.Key("version", input.Version)); err != nil {
			return err
		}
		current, known, err := store.One(tx, store.Column[bool], "SELECT is_current FROM inputs WHERE project = ? AND name = ? AND version = ?", tx.Stream(), input.Name, input.Version)
		if err != nil || current {
			return err
		}
		if known && !input.Rollback {
			return problem.New(problem.Conflict, "superseded", `version %s of %s was already superseded; send "rollback": true to return to it`, input.Version, input.Name)
		}
		stale, err = supersede(tx, input)
		return err
	})
	return stale, err
}

func supersede(tx *store.Tx, input Input) (stale int, err error) {
	type use struct{ review, version string }
	uses, err := store.All(tx, func(row store.Row) (u use, err error) {
		err = row.Scan(&u.review, &u.version)
		return u, err
	}, "SELECT review_id, version FROM review_inputs WHERE project = ? AND name = ? AND version <> ? ORDER BY review_id", tx.Stream(), input.Name, input.Version)
	if err != nil {
		return 0, err
	}
	named := map[string]bool{} // these may never have been announced
	for _, u := range uses {
		named[u.version] = true
	}
	err = tx.Append(input.Name, InputSet{Version: input.Version, Supersedes: slices.Sorted(maps.Keys(named))})
	for _, u := range uses {
		if err == nil {
			err = tx.Append(u.review, WentStale{Input: input.Name, Named: u.version, Current: input.Version})
		}
	}
	return len(uses), err
}

// ValidateInputs checks the names and versions that a request gives.
func ValidateInputs(inputs map[string]string) error {
	for name, version := range inputs {
		if err := cmp.Or(check.Key("inputs", name), check.Key("inputs."+name, version)); err != nil {
			return err
		}
	}
	return check.Count("inputs", len(inputs), maxInputs)
}

// RequireCurrentInputs refuses with context_stale if any input is known to be at another version.
func RequireCurrentInputs(r store.Reader, project string, inputs map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(inputs)) {
		current, known, err := store.One(r, store.Column[string], "SELECT version FROM inputs WHERE project = ? AND name = ? AND is_current = 1", project, name)
		if err != nil {
			return err
		}
		if known && current != inputs[name] {
			return problem.New(problem.Conflict, "context_stale", "%s", WentStale{name, inputs[name], current}.reason()).At("inputs." + name)
		}
	}
	return nil
}

func applyInput(w store.Writer, e store.Event, set InputSet) error {
	const upsert = "INSERT INTO inputs VALUES (?, ?, ?, ?) ON CONFLICT (project, name, version) DO UPDATE SET is_current = excluded.is_current"
	if err := w.Exec("UPDATE inputs SET is_current = 0 WHERE project = ? AND name = ? AND is_current = 1", e.Stream, e.Subject); err != nil {
		return err
	}
	for _, version := range append(set.Supersedes, set.Version) {
		if err := w.Exec(upsert, e.Stream, e.Subject, version, version == set.Version); err != nil {
			return err
		}
	}
	return nil
}

func trackInputs(w store.Writer, before, after Review) error {
	for name := range before.Inputs {
		if err := w.Exec("DELETE FROM review_inputs WHERE project = ? AND name = ? AND review_id = ?", before.Project, name, before.ID); err != nil {
			return err
		}
	}
	if !after.CanStillAct() {
		return nil
	}
	for name, version := range after.Inputs {
		if err := w.Exec("INSERT INTO review_inputs VALUES (?, ?, ?, ?)", after.Project, name, after.ID, version); err != nil {
			return err
		}
	}
	return nil
}
