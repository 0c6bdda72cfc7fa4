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

// MaxInputs is how many inputs one review, or one call to the gate, may name.
const MaxInputs = 100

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
	var done closing
	err = s.guard.Do(ctx, actor, policy.Submit, func(tx *store.Tx, actor policy.Actor) (err error) {
		done, err = setInput(tx, actor, input)
		return err
	})
	if err != nil {
		return 0, err
	}
	return s.finish(ctx, actor.Project, done)
}

func setInput(tx *store.Tx, actor policy.Actor, input Input) (closing, error) {
	if err := policy.RequireScope(tx, actor, setInputScope, trace.Origin{}); err != nil {
		return closing{}, err
	}
	if err := cmp.Or(check.Key("name", input.Name), check.Key("version", input.Version)); err != nil {
		return closing{}, err
	}
	current, superseded, err := readVersion(tx, input)
	if err != nil {
		return closing{}, err
	}
	if current {
		return closing{}, nil
	}
	if superseded && !input.Rollback {
		return closing{}, problem.New(problem.Conflict, "superseded",
			`version %s of %s was already superseded; send "rollback": true to return to it`, input.Version, input.Name)
	}
	return supersede(tx, actor, input)
}

// readVersion says what is known of a version. Of a new one, neither result is true.
func readVersion(tx *store.Tx, input Input) (current, superseded bool, err error) {
	const announced = "SELECT is_current FROM inputs WHERE project = ? AND name = ? AND version = ?"
	current, known, err := store.One(tx, store.Column[bool], announced, tx.Stream(), input.Name, input.Version)
	if err != nil {
		return false, false, err
	}
	if known {
		return current, !current, nil
	}

	// A bulk change has superseded every version that a review names, but the table learns of them row by row.
	open, err := openBulkChanges(tx, tx.Stream())
	if err != nil {
		return false, false, err
	}
	if !slices.ContainsFunc(open, func(b bulkChange) bool { return b.Input == input.Name }) {
		return false, false, nil
	}
	const named = "SELECT version FROM review_inputs WHERE project = ? AND name = ? AND version = ? LIMIT 1"
	_, superseded, err = store.One(tx, store.Column[string], named, tx.Stream(), input.Name, input.Version)
	return false, superseded, err
}

func supersede(tx *store.Tx, actor policy.Actor, input Input) (closing, error) {
	selection := BulkChangeStarted{Input: input.Name, Version: input.Version}
	// The query does not filter by version, so that its limit bounds the rows that it reads.
	const query = "SELECT review_id FROM review_inputs WHERE project = ? AND name = ? LIMIT ?"
	candidates, err := store.All(tx, store.Column[string], query, tx.Stream(), input.Name, mostChangedAtOnce+1)
	if err != nil {
		return closing{}, err
	}
	if len(candidates) > mostChangedAtOnce {
		if err := tx.Append(input.Name, InputSet{Version: input.Version}); err != nil {
			return closing{}, err
		}
		return selection.start(tx, actor)
	}
	selected, err := selection.selectedAmong(tx, candidates)
	if err != nil {
		return closing{}, err
	}
	set := InputSet{Version: input.Version, Supersedes: namedVersions(input.Name, selected)}
	if err := tx.Append(input.Name, set); err != nil {
		return closing{}, err
	}
	return selection.changeNow(tx, selected)
}

// namedVersions lists the versions of an input that the reviews name. They may never have been announced.
func namedVersions(input string, reviews []Review) []string {
	named := map[string]bool{}
	for _, review := range reviews {
		named[review.Inputs[input]] = true
	}
	return slices.Sorted(maps.Keys(named))
}

// ValidateInputs checks the names and versions that a request gives.
func ValidateInputs(inputs map[string]string) error {
	for name, version := range inputs {
		if err := cmp.Or(check.Key("inputs", name), check.Key("inputs."+name, version)); err != nil {
			return err
		}
	}
	return check.Count("inputs", len(inputs), MaxInputs)
}

// RequireCurrentInputs refuses with context_stale if any input is known to be at another version.
func RequireCurrentInputs(r store.Reader, project string, inputs map[string]string) error {
	for names := range store.Pieces(slices.Sorted(maps.Keys(inputs))) {
		versions, err := currentVersions(r, project, names)
		if err != nil {
			return err
		}
		for _, name := range names {
			if current, known := versions[name]; known && current != inputs[name] {
				stale := WentStale{Input: name, Named: inputs[name], Current: current}
				return problem.New(problem.Conflict, "context_stale", "%s", stale.reason()).At("inputs." + name)
			}
		}
	}
	return nil
}

// currentVersions leaves out an input whose version nobody has set.
func currentVersions(r store.Reader, project string, names []string) (map[string]string, error) {
	args := []any{project}
	for _, name := range names {
		args = append(args, name)
	}
	versions := map[string]string{}
	collect := func(row store.Row) error {
		var name, version string
		if err := row.Scan(&name, &version); err != nil {
			return err
		}
		versions[name] = version
		return nil
	}
	const query = "SELECT name, version FROM inputs WHERE project = ? AND is_current = 1 AND name IN "
	err := r.Each(collect, query+"("+store.Placeholders(len(names))+")", args...)
	return versions, err
}

func applyInput(w store.Writer, e store.Event, set InputSet) error {
	const retire = "UPDATE inputs SET is_current = 0 WHERE project = ? AND name = ? AND is_current = 1"
	const upsert = `INSERT INTO inputs VALUES (?, ?, ?, ?)
		ON CONFLICT (project, name, version) DO UPDATE SET is_current = excluded.is_current`
	if err := w.Exec(retire, e.Stream, e.Subject); err != nil {
		return err
	}
	for _, version := range append(set.Supersedes, set.Version) {
		if err := w.Exec(upsert, e.Stream, e.Subject, version, version == set.Version); err != nil {
			return err
		}
	}
	return nil
}

// applyStale closes the review. It also records the named version as superseded, since the InputSet of a bulk change
// does not list it.
func applyStale(w store.Writer, e store.Event, stale WentStale) error {
	const insert = "INSERT INTO inputs VALUES (?, ?, ?, 0) ON CONFLICT DO NOTHING"
	if err := w.Exec(insert, e.Stream, stale.Input, stale.Named); err != nil {
		return err
	}
	return applyChange(w, e, stale)
}

// trackInputs keeps review_inputs to the inputs of reviews that can still go stale.
func trackInputs(w store.Writer, before, after Review) error {
	const remove = "DELETE FROM review_inputs WHERE project = ? AND name = ? AND review_id = ?"
	for name := range before.Inputs {
		if err := w.Exec(remove, before.Project, name, before.ID); err != nil {
			return err
		}
	}
	if !after.CanStillAct() {
		return nil
	}
	for name, version := range after.Inputs {
		err := w.Exec("INSERT INTO review_inputs VALUES (?, ?, ?, ?)", after.Project, name, after.ID, version)
		if err != nil {
			return err
		}
	}
	return nil
}
