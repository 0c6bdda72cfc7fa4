package gate

import (
	"cmp"
	"slices"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

func registerHalts(schema *store.Schema) {
	store.Project(schema, applyHalted)
	store.Project(schema, applyLifted)
	store.Project(schema, func(w store.Writer, e store.Event, c AgentHalted) error { return applyHalted(w, e, c.Halted) })
	store.Project(schema, func(w store.Writer, e store.Event, c AgentLifted) error { return applyLifted(w, e, c.Lifted) })
}

func applyHalted(w store.Writer, e store.Event, c Halted) error {
	halt := Halt{ID: c.HaltID, HaltRequest: c.HaltRequest, By: policy.NameOf(e.Actor), At: e.Time}
	store.Forget(w, haltedKey(e.Stream))
	return w.Exec("INSERT INTO halts VALUES (?, ?, ?, 1, ?)", e.Stream, halt.ID, halt.String(), store.JSON(halt))
}

func applyLifted(w store.Writer, e store.Event, c Lifted) error {
	halt, err := findHalt(w, e.Stream, c.HaltID)
	if err != nil {
		return err
	}
	halt.LiftedBy = policy.NameOf(e.Actor)
	halt.LiftedAt = e.Time
	store.Forget(w, haltedKey(e.Stream))
	const lift = "UPDATE halts SET active = 0, record = ? WHERE project = ? AND id = ?"
	return w.Exec(lift, store.JSON(halt), e.Stream, halt.ID)
}

const selectHalts = "SELECT record FROM halts WHERE project = ? AND "

func scanHalt(row store.Row) (h Halt, err error) {
	err = row.Scan(store.JSON(&h))
	return h, err
}

func findHalt(r store.Reader, project, id string) (Halt, error) {
	halt, found, err := store.One(r, scanHalt, selectHalts+"id = ?", project, id)
	if !found {
		return Halt{}, cmp.Or[error](err, problem.Missing("halt", id))
	}
	return halt, nil
}

type haltedKey string

// anyHalt spares a batch of calls the search for their halts, in a project that has none.
func anyHalt(r store.Reader, project string) (bool, error) {
	return store.Recall(r, haltedKey(project), func() (bool, error) {
		return store.Value[bool](r, "SELECT 1 FROM halts WHERE project = ? AND active = 1 LIMIT 1", project)
	})
}

// HaltsOn lists the halts in force on exactly these targets. The zero Target is the whole project.
func HaltsOn(r store.Reader, project string, targets ...Target) (halts []Halt, err error) {
	names := make([]string, len(targets))
	for i, target := range targets {
		names[i] = target.String()
	}
	slices.Sort(names)
	for chunk := range slices.Chunk(slices.Compact(names), store.MaxLimit) {
		found, err := store.All(r, scanHalt, selectHalts+"active = 1 AND scope IN ("+store.Placeholders(len(chunk))+") ORDER BY scope", arguments(project, chunk)...)
		if err != nil {
			return nil, err
		}
		halts = append(halts, found...)
	}
	return halts, nil
}

func arguments(project string, values []string) []any {
	args := []any{project}
	for _, value := range values {
		args = append(args, value)
	}
	return args
}
