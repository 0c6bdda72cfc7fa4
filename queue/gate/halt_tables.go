package gate

import (
	"slices"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

func registerHalts(schema *store.Schema) {
	store.Project(schema, applyHalted)
	store.Project(schema, applyLifted)
	store.Project(schema, func(w store.Writer, e store.Event, halted AgentHalted) error {
		return applyHalted(w, e, halted.Halted)
	})
	store.Project(schema, func(w store.Writer, e store.Event, lifted AgentLifted) error {
		return applyLifted(w, e, lifted.Lifted)
	})
}

func applyHalted(w store.Writer, e store.Event, halted Halted) error {
	halt := Halt{ID: halted.HaltID, HaltRequest: halted.HaltRequest, By: policy.NameOf(e.Actor), At: e.Time}
	store.Forget(w, anyHaltCacheKey(e.Stream))
	return w.Exec("INSERT INTO halts VALUES (?, ?, ?, 1, ?)", e.Stream, halt.ID, halt.String(), store.JSON(halt))
}

func applyLifted(w store.Writer, e store.Event, lifted Lifted) error {
	halt, err := findHalt(w, e.Stream, lifted.HaltID)
	if err != nil {
		return err
	}
	halt.LiftedBy = policy.NameOf(e.Actor)
	halt.LiftedAt = e.Time
	store.Forget(w, anyHaltCacheKey(e.Stream))
	const lift = "UPDATE halts SET active = 0, record = ? WHERE project = ? AND id = ?"
	return w.Exec(lift, store.JSON(halt), e.Stream, halt.ID)
}

const selectHalts = "SELECT record FROM halts WHERE project = ? AND "

func findHalt(r store.Reader, project, id string) (Halt, error) {
	halt, found, err := store.One(r, store.Record[Halt], selectHalts+"id = ?", project, id)
	if err != nil {
		return Halt{}, err
	}
	if !found {
		return Halt{}, problem.Missing("halt", id)
	}
	return halt, nil
}

// anyHaltCacheKey is the key under which store.Recall keeps a project's answer to anyHalt.
type anyHaltCacheKey string

// anyHalt reports whether the project has a halt in force. It asks once in a batch,
// which saves each call the search for its own halts in the usual case that there is none.
func anyHalt(r store.Reader, project string) (bool, error) {
	return store.Recall(r, anyHaltCacheKey(project), func() (bool, error) {
		return store.Value[bool](r, "SELECT 1 FROM halts WHERE project = ? AND active = 1 LIMIT 1", project)
	})
}

// HaltsOn lists the halts in force on exactly these targets. The zero Target is the whole project.
func HaltsOn(r store.Reader, project string, targets ...Target) ([]Halt, error) {
	return readHaltsOn(r, project, targets, "active = 1", "scope")
}

// LiftedHaltsOn lists the halts on exactly these targets that have been lifted. Of very many, it leaves some out,
// the older ones of a target first.
func LiftedHaltsOn(r store.Reader, project string, targets ...Target) ([]Halt, error) {
	return readHaltsOn(r, project, targets, "active = 0", "scope DESC, id DESC")
}

func readHaltsOn(r store.Reader, project string, targets []Target, condition, order string) ([]Halt, error) {
	names := make([]string, len(targets))
	for i, target := range targets {
		names[i] = target.String()
	}
	var halts []Halt
	for chunk := range slices.Chunk(distinct(names), store.MaxLimit) {
		query := selectHalts + condition + " AND scope IN (" + store.Placeholders(len(chunk)) + ") ORDER BY " + order +
			" LIMIT ?"
		found, err := store.All(r, store.Record[Halt], query, append(queryArgs(project, chunk), store.MaxLimit)...)
		if err != nil {
			return nil, err
		}
		halts = append(halts, found...)
	}
	return halts, nil
}

// queryArgs gives the arguments of a query that names a project and then a list of values.
func queryArgs(project string, values []string) []any {
	args := []any{project}
	for _, value := range values {
		args = append(args, value)
	}
	return args
}
