package review

import (
	"time"

	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/store"
)

func (s *Service) registerAllowances(schema *store.Schema) {
	schema.Tables("allowances")
	projectChange[AllowanceGiven](schema)
	projectChange[AllowanceUsed](schema)
	projectChange[AllowanceSkipped](schema)
	store.Project(schema, insertAllowance)
	store.Project(schema, countAllowanceUse)
	store.Project(schema, markAllowanceEnded)
	store.Project(schema, endAllowancesAtClockStep)
	store.React(schema, s.endAllowancesPastPolicy)
	store.React(schema, endAllowancesOfErased)
	store.React(schema, endAllowancesOfWithdrawn)
}

func insertAllowance(w store.Writer, e store.Event, given AllowanceGiven) error {
	a := Allowance{
		AllowanceTerms: given.AllowanceTerms,
		Project:        e.Stream,
		ReviewID:       e.Subject,
		By:             policy.NameOf(e.Actor),
		GivenAt:        e.Time,
		Seq:            e.Seq,
	}
	if err := restrictAllowance(w, a); err != nil {
		return err
	}
	store.Forget(w, lastAllowanceKey{e.Stream})
	const insert = "INSERT INTO allowances VALUES (?, ?, ?, ?, ?, 0, 0, 0, '', 0, ?)"
	return w.Exec(insert, a.Project, a.ID, a.Seq, a.RunID, a.Until(), store.JSON(a))
}

// restrictAllowance makes an allowance as private as its review, for lists and for the bulk change that may end it.
func restrictAllowance(w store.Writer, a Allowance) error {
	if !a.Private {
		return nil
	}
	first, err := Find(w, a.Project, a.ReviewID)
	if err != nil {
		return err
	}
	return store.Restrict(w, a.Project, a.ID, first.SeenBy())
}

func countAllowanceUse(w store.Writer, e store.Event, used AllowanceUsed) error {
	const update = "UPDATE allowances SET used = used + 1, spent = spent + ? WHERE project = ? AND id = ?"
	return w.Exec(update, used.Amount, e.Stream, used.ID)
}

const endAllowancesWhere = "UPDATE allowances SET in_force_until = 0, ended_at = ?, ending = ?, revoked = ? " +
	"WHERE project = ? AND "

func markAllowanceEnded(w store.Writer, e store.Event, ended AllowanceEnded) error {
	store.Forget(w, lastAllowanceKey{e.Stream})
	return w.Exec(endAllowancesWhere+"id = ?", e.Time, ended.Reason, ended.Revoked, e.Stream, ended.ID)
}

// endAllowancesAtClockStep ends every allowance that looks in force after the clock has stepped back. It would last
// longer than it was given for, or may have expired already. correctReviews lapses the unused approvals.
func endAllowancesAtClockStep(w store.Writer, e store.Event, _ store.ClockSteppedBack) error {
	store.Forget(w, lastAllowanceKey{e.Stream})
	return w.Exec(endAllowancesWhere+inForce, e.Time, "the clock stepped back", false, e.Stream, e.Time)
}

// inForce is Allowance.InForce in SQL. It takes the time.
const inForce = "in_force_until > 0 AND in_force_until > ?"

// selectAllowances reads the allowances of a project that meet a condition, which may end in ORDER BY and LIMIT.
func selectAllowances(r store.Reader, project, condition string, args ...any) ([]Allowance, error) {
	scan := func(row store.Row) (a Allowance, err error) {
		err = row.Scan(store.JSON(&a), &a.Used, &a.Spent, &a.EndedAt, &a.Ending, &a.Revoked)
		return a, err
	}
	query := "SELECT record, used, spent, ended_at, ending, revoked FROM allowances WHERE project = ? AND " + condition
	return store.All(r, scan, query, append([]any{project}, args...)...)
}

func findAllowance(r store.Reader, project, id string) (Allowance, error) {
	found, err := selectAllowances(r, project, "id = ?", id)
	if err != nil {
		return Allowance{}, err
	}
	if len(found) == 0 {
		return Allowance{}, problem.Missing("allowance", id)
	}
	return found[0], nil
}

// byAge orders allowances oldest first. Adding zero keeps the planner on the index of those in force.
const byAge = " ORDER BY seq + 0"

// allowancesInForce lists a project's allowances that are in force, oldest first.
func allowancesInForce(r store.Reader, project string, now time.Time) ([]Allowance, error) {
	return selectAllowances(r, project, inForce+byAge, now)
}

// lastAllowanceKey is the key under which a batch remembers when a project's last allowance expires.
type lastAllowanceKey struct{ project string }

// allowancesOfRun lists a run's allowances that are in force, oldest first. Every submit asks for them, so a project
// that has none pays with one query for a whole batch.
func allowancesOfRun(r store.Reader, project, runID string, now time.Time) ([]Allowance, error) {
	if runID == "" {
		return nil, nil
	}
	last, err := store.Recall(r, lastAllowanceKey{project}, func() (time.Time, error) {
		const query = `SELECT in_force_until FROM allowances
			WHERE project = ? AND in_force_until > 0 ORDER BY in_force_until DESC LIMIT 1`
		return store.Value[time.Time](r, query, project)
	})
	if err != nil || !now.Before(last) {
		return nil, err
	}
	return selectAllowances(r, project, "run_id = ? AND "+inForce+byAge, runID, now)
}
